# The paper's network and loss on a frozen backbone, in a short run on a CPU. The box encoding and the
# usual scale of attention make it learn sooner.
network:
  architecture: ctt
  backbone: resnet50.a1_in1k
  backbone_depth: 3
  stride: 16
  template_size: 128
  search_size: 256
  box_encoding: true
  feed_forward: 1024
  attention_scale: 32
  dropout: 0.0
sampling: {search_size: 192, shift: 0.3, distortion: 0.7, occluded: 0.15, absent: 0.1}
schedule:
  loss: ctt
  optimiser: muon
  steps: 8000
  batch: 12
  rate: 8.0e-4
  backbone_rate: 0
  warm_up: 0.02
  whitening_steps: 8
  validation_samples: 144
data: sources.yaml
