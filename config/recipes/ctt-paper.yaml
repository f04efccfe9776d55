# CTT as its paper trains it (section 4.1): AdamW, 600 epochs of 1,000 batches of 8, and rates that
# fall tenfold after 300. The paper gives no weight decay, frame gap or feed-forward width.
# Ablations: network.spatial_attention=false, network.channel_attention=false,
# network.skip_connections=false, network.encoders=N, network.decoders=N.
network:
  architecture: ctt
  backbone: resnet50.a1_in1k
  backbone_depth: 3
  stride: 16
  template_size: 128
  search_size: 256
sampling: {distortion: 0, pasted: 0, cluttered: 0, occluded: 0, absent: 0}
schedule:
  loss: ctt
  ranking: 0
  steps: 600000
  batch: 8
  rate: 2.0e-5
  backbone_rate: 2.0e-6
  warm_up: 0
  end: 0.1
  decay: step
  weight_decay: 1.0e-4
data:
  - {path: coco}
  - {path: TrackingNet, split: train}
  - {path: LaSOT, split: train}
  - {path: GOT-10k, split: train}
