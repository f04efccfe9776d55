network:
  backbone: vit_small_patch14_dinov2.lvd142m
  backbone_depth: 8
  stride: 7
  template_size: 98
  search_size: 196
  width: 96
  fusion: pixel
  separable_head: true
  head_depth: 3
schedule:
  steps: 20000
  batch: 128
  reuse: 2
  rate: 1.5e-3
  backbone_rate: 5.0e-5
data: sources.yaml
