# ArduPilot Copter through MAVROS, in GUIDED. If the follower's computer dies, the copter keeps the
# last velocity for GUID_TIMEOUT (3 s): lower that.
/**/follower:
  ros__parameters:
    vehicle: mavros
    vehicle_topic: /mavros/setpoint_velocity/cmd_vel

# For MAVROS, whose default is east, north, up. The follower sends zero until MAVROS reports this value:
#   ros2 param set /mavros/setpoint_velocity mav_frame BODY_NED
/**/setpoint_velocity:
  ros__parameters:
    mav_frame: BODY_NED
