# The paper's network on a frozen backbone, in a short run on a CPU. The joint fusion, the separable
# heads and the focal loss make it learn sooner.
network: {fusion: joint, separable_head: true}
sampling: {search_size: 159, shift: 0.28, distortion: 0.8, occluded: 0.15, absent: 0.1}
schedule:
  optimiser: muon
  steps: 5000
  batch: 8
  rate: 1.5e-3
  backbone_rate: 0
  warm_up: 0.02
  stem_steps: 300
  whitening_steps: 3
  coarse_until: 0.88
  validation_samples: 96
data: sources.yaml
