#version 450
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_nonuniform_qualifier : require
// Reads by address, and writes through an array of descriptors that the workgroup indexes.
layout(local_size_x = 8, local_size_y = 4) in;
layout(buffer_reference) readonly buffer Source { uvec4 vectors[]; };
layout(binding = 0) writeonly buffer Halves { uvec4 vectors[]; } halves[2];
layout(push_constant) uniform Arguments { Source source; uint scale; };

void main() {
  uint id = 8 * gl_LocalInvocationID.y + gl_LocalInvocationID.x;
  halves[gl_WorkGroupID.x].vectors[id] = source.vectors[32 * gl_WorkGroupID.x + id] * scale;
}
