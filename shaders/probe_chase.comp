#version 450
#extension GL_EXT_control_flow_attributes : require
// The memory probe's latency: each of `lanes` work-items follows `next` for 8 loads a trip, and keeps
// its place for the next launch. With IN_LOCAL it follows a copy of the first 4 KiB in local memory.
#ifndef IN_LOCAL
#define IN_LOCAL 0
#endif

layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Next { uint next[]; };
layout(binding = 1) buffer Position { uint position[]; };
layout(push_constant) uniform Chase { uint trips; uint lanes; };
#if IN_LOCAL
shared uint table[1024];
#else
#define table next
#endif

void main() {
  uint lane = gl_LocalInvocationID.x;
#if IN_LOCAL
  for (uint i = lane; i < 1024; i += 256) table[i] = next[i];
  barrier();
#endif
  if (lane >= lanes) return;

  uint at = position[lane];
  for (uint trip = 0; trip < trips; trip++) {
    [[unroll]] for (uint k = 0; k < 8; k++) at = table[at];
  }
  position[lane] = at;
}
