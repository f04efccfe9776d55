# The paper's network and loss in a short run. Attention has the usual scale, which learns sooner.
network:
  architecture: ctt
  backbone: resnet50.a1_in1k
  backbone_depth: 3
  stride: 16
  template_size: 128
  search_size: 256
  feed_forward: 1024
  attention_scale: 32
  dropout: 0.0
schedule:
  loss: ctt
  steps: 8000
  batch: 96
  reuse: 2
  rate: 5.0e-4
  backbone_rate: 1.0e-4
  warm_up: 0.06
data: sources.yaml
