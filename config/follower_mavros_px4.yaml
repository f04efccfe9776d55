# PX4 through MAVROS. Enable the follower first, then switch to OFFBOARD: PX4 needs the stream to be
# running. Leave OFFBOARD before you disable it, or the offboard-loss failsafe acts.
/**/follower:
  ros__parameters:
    vehicle: mavros
    vehicle_topic: /mavros/setpoint_velocity/cmd_vel

# For MAVROS, whose default is east, north, up. The follower sends zero until MAVROS reports this value:
#   ros2 param set /mavros/setpoint_velocity mav_frame BODY_NED
/**/setpoint_velocity:
  ros__parameters:
    mav_frame: BODY_NED
