# Adapts the weights named by --from, which also give the network, to the footage named by --data.
sampling: {frame_gap: 300, distortion: 0.7}
schedule:
  steps: 600
  batch: 16
  rate: 1.0e-4
  backbone_rate: 1.0e-5
  held_back: 0.1
  validation_samples: 512
