# Every parameter of the tracker node, at its default. Copy it, and pass the copy as params_file.
/**:
  ros__parameters:

    ## Read at the start

    # One of cafsn-lite, cafsn, ctt
    model: cafsn-lite
    # A safetensors file to use in place of the model's own weights
    weights: ''
    # cpu, cuda, cuda:N, or auto for CUDA where there is one
    device: auto
    # CPU threads for the network; 0 leaves the choice to the engine (0 to 256)
    threads: 0
    # raw reads `image`, and compressed reads `image/compressed`
    image_transport: raw
    # Configure and activate at the start, without a lifecycle manager
    autostart: true

    ## Tracking; these and all below can change while the node runs

    # Memory, motion, the lost state and the search; off is the papers' inference
    long_term: true
    # Weight of the cosine window that favours the expected place (0 to 0.9)
    window: 0.35
    # Penalty on a change of size or shape (0 to 2)
    penalty: 0.05
    # Share of a measured change of size that a confident frame takes over (0 to 1)
    size_rate: 0.4
    # Share of the target's velocity that predicts its next place (0 to 1)
    momentum: 0.8
    # Frames in a row that optical flow may follow without the network (0 to 10)
    coast: 4
    # Weight of the memory against the network in choosing the place (0 to 1)
    memory: 0.6
    # Keep the last sure view, for when the first template fails and for the search
    recall: true
    # Weight of the target's colours in the score (0 to 2)
    colours: 1.0
    # Undo the error in size that the network makes on the first box
    correct_size: true
    # Share of the memory and the colours that a frame renews (0 to 0.3)
    learning_rate: 0.03
    # The score that a frame needs to enter the memory (0 to 1)
    learn_above: 0.25
    # A score below this loses the target (0 to 1)
    lose_below: 0.12
    # Frames in a row that may fall below that before it counts as lost (0 to 100)
    patience: 2
    # The score that takes a lost target back near where it was (0 to 1)
    find_above: 0.5
    # The score that takes it back anywhere else (0 to 1)
    find_far_above: 0.75
    # Seconds lost after which the search ends; 0 for never (0 to 86400)
    give_up_after: 60.0

    ## Targets

    # A box with a new id is refused past this many targets (1 to 64)
    max_targets: 8
    # Memory for the recent frames that a box with an older stamp can start from (0 to 4096)
    history_megabytes: 100
    # The most frames, evenly spread, on which a late box is tracked to the present (1 to 150)
    catch_up_frames: 20

    ## Position

    # Degrees that the camera looks below the horizon (-90 to 90)
    camera_tilt: 0.0
    # Degrees that the camera is turned clockwise; 180 is upside down (-180 to 180)
    camera_roll: 0.0
    # The images are already undistorted, as image_rect is
    rectified: false
    # Horizontal degrees, used only for an uncalibrated camera; 0 is unknown (0 to 170)
    field_of_view: 0.0
    # Metres; gives the range where there is no depth. 0 is unknown (0 to 1000)
    target_height: 0.0
