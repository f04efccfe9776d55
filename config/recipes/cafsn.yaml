# The paper's network and loss on a frozen backbone, in a short run on a CPU.
network: {}
sampling: {search_size: 159, shift: 0.29, scale: 0.15, distortion: 0.7, occluded: 0.12, absent: 0.08}
schedule:
  loss: cafsn
  optimiser: muon
  steps: 5000
  batch: 8
  rate: 1.5e-3
  backbone_rate: 0
  warm_up: 0.02
  stem_steps: 300
  whitening_steps: 3
  coarse_until: 0.85
  validation_samples: 64
data: sources.yaml
