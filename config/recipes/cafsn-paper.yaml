# CAFSN as its paper trains it (section 4 and Table 1): 20 epochs of SGD, a warm-up from 0.001 to 0.005
# over five, a logarithmic fall to 0.0005, and the backbone frozen for the first ten. The paper gives no
# epoch length, weight decay or backbone rate; these assume 600,000 pairs an epoch.
# Ablations: network.backbone=resnet50.a1_in1k (with schedule.stem_steps=0), network.cmax_kernel=1,
# network.centre_branch=false.
network: {}
sampling: {frame_gap: 99, shift: 0.25, scale: 0.1, distortion: 0, pasted: 0, cluttered: 0, occluded: 0,
           absent: 0}
schedule:
  loss: cafsn
  ranking: 0
  optimiser: sgd
  steps: 93750
  batch: 128
  rate: 0.005
  backbone_rate: 0.0005
  unfreeze_at: 0.5
  warm_up: 0.25
  start: 0.2
  end: 0.1
  decay: exponential
  weight_decay: 1.0e-4
  clip: 10
  stem_steps: 1000
data:
  - {path: ILSVRC/Annotations/VID/train}
  - {path: ILSVRC/Annotations/DET/train}
  - {path: coco}
  - {path: GOT-10k, split: train}
