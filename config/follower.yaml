# A starting point for follow.launch.py's params_file. What is left out keeps its default;
# docs/following.md lists every parameter.

# Both nodes need the camera's mount.
/**:
  ros__parameters:
    camera_tilt: 10.0

/**/tracker:
  ros__parameters:
    target_height: 1.7

/**/follower:
  ros__parameters:
    distance: 8.0
    min_distance: 4.0
