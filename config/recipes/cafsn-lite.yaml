network:
  backbone: mobilenetv3_large_100.ra_in1k
  template_size: 96
  search_size: 160
  width: 64
  fusion: pixel
  separable_head: true
  head_depth: 3
sampling: {shift: 0.35, scale: 0.26, pasted: 0.45, cluttered: 0.3, occluded: 0.2, absent: 0.12}
schedule:
  optimiser: muon
  steps: 20000
  batch: 16
  rate: 1.5e-3
  backbone_rate: 2.0e-4
  frozen: conv_stem bn1 blocks.0 blocks.1 blocks.2 blocks.3.0.conv_pw. blocks.3.0.bn1
data: sources.yaml
