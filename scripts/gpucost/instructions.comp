#version 450
// Makes the compilers use the instructions that whole kernels need, beyond those of our bodies.
// A test compares what the emulators compute here with what a real driver does.
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_shader_subgroup_basic : require

const uint SIZE = 64;
layout(local_size_x = SIZE) in;
// Each word of the input is two halves of moderate size.
layout(binding = 0) readonly buffer Input { uint words[]; };
layout(binding = 1) buffer Output { uint totals[4]; uint results[]; };

shared uint neighbours[SIZE];
shared float16_t halves[SIZE];
shared uint8_t bytes[SIZE];
shared uint cells[4];

uint written = 0;

void put_bits(uint bits) {
    results[SIZE * written++ + gl_LocalInvocationIndex] = bits;
}

void put(float value) {
    put_bits(floatBitsToUint(value));
}

// A word of 16 bits is compared exactly, where a larger one would be taken for a float.
void put(uint word) {
    put_bits(word & 0xffff);
    put_bits(word >> 16);
}

void put(int word) {
    put(uint(word));
}

void floats(float x, float y, uint word) {
    put(sin(x) + cos(y));
    put(pow(x, 1.5) + inversesqrt(x));
    put(floor(y / 4) + sign(y));
    put(clamp(x - 2, 0, 1));
    put(x * 2 * y);
    put(ldexp(x, int(word & 3)));
    put(unpackUnorm4x8(word).z);
    put(packHalf2x16(vec2(y, y + 1)));
    put(int(y * 1.5));
}

void half_floats(f16vec2 a, f16vec2 b, float y) {
    put(float(a.y) * y + 1);
    put(float(a.x * b.y));
    put(float(max(a.x, -b.x)));
    put(float(a.y < b.x));
    put(float((a + b).y) + float((a * b).x) / 64);
    put(packFloat2x16(f16vec2(y, y * 4)));
}

void integers(uint a, uint b) {
    put(int(a) / (int(b & 255) + 1));
    put(int(a) / 7);
    put(findMSB(int(a)) + 64 * findLSB(a));
    put(bitfieldExtract(int(a), 3, 7));
    put(bitfieldInsert(a, b, 4, 9));
    put(int(int16_t(a) >> 2) + int(int8_t(b)));
    put(uint(min(uint16_t(a), uint16_t(b)) * uint16_t(a >> 16)));
    uint64_t joined = uint64_t(a) << 32 | b;
    uint64_t product = uint64_t(a) * b;
    put(uint(joined < product));
    put(uint((joined - product) >> (a & 63)));
    put(uint(int64_t(joined) >> (b & 63)));
}

void memory(uint index, uint word) {
    neighbours[index] = word;
    halves[index] = unpackFloat2x16(word).y;
    bytes[index] = uint8_t(word);
    if (index < 4) cells[index] = 0;
    barrier();
    put(index > 0 ? neighbours[index - 1] : 0);
    put(float(halves[SIZE - 1 - index]));
    put(uint(bytes[SIZE - 1 - index]));

    atomicXor(cells[0], word & 0xffff);
    atomicMax(cells[1], word >> 16);
    atomicCompSwap(cells[2], 0, 5);
    atomicExchange(cells[3], 1);
    atomicAdd(totals[0], word & 255);
    atomicMax(totals[1], word & 0xffff);
    barrier();
    put(cells[index % 4]);

    // An array of this size does not fit in registers.
    uint table[80];
    for (uint at = 0; at < table.length(); at++) table[at] = words[at + index];
    table[word % 79] = 3;
    put(table[word % 80]);
}

void main() {
    uint index = gl_LocalInvocationIndex;
    uint a = words[index];
    uint b = words[index + SIZE];
    float y = float(int(b) >> 24);
    floats(float(a & 1023) / 100 + 0.1, y, a);
    half_floats(unpackFloat2x16(a), unpackFloat2x16(b), y);
    integers(a, b);
    memory(index, a);
    put(gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID);
}
