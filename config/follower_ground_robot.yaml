# A wheeled robot with a camera that looks ahead: only linear.x and angular.z are commanded.
# For a base that takes a TwistStamped, set vehicle to twist_stamped.
/**/follower:
  ros__parameters:
    vehicle: twist
    vehicle_topic: cmd_vel
    assumed_distance: 3.0
    min_distance: 1.0
    max_speed: 0.8
    max_reverse_speed: 0.2
    max_acceleration: 0.8
    vehicle_lag: 0.15
