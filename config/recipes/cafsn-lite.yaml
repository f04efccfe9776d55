network:
  backbone: mobilenetv3_large_100.ra_in1k
  template_size: 96
  search_size: 192
  width: 64
  fusion: pixel
  separable_head: true
  head_depth: 3
schedule:
  steps: 20000
  batch: 256
  reuse: 2
  rate: 4.0e-3
  backbone_rate: 5.0e-4
data: sources.yaml
