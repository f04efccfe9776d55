# The paper's network and loss on a frozen backbone, in a short run.
network: {}
schedule:
  loss: cafsn
  steps: 5000
  batch: 64
  reuse: 2
  rate: 1.0e-3
  backbone_rate: 0
  stem_steps: 1000
data: sources.yaml
