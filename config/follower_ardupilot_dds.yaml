# ArduPilot Copter through its own DDS topics, in GUIDED. Commands go out in the frame `map`, turned by
# the heading on /ap/pose/filtered: in `base_link` a leaning copter sinks, and y may be mirrored.
# If the follower's computer dies, the copter keeps the last velocity for GUID_TIMEOUT (3 s): lower that.
/**/follower:
  ros__parameters:
    vehicle: ardupilot_dds
    vehicle_topic: /ap/cmd_vel
