// Runs a threadgroup on one thread, with a coroutine for each invocation.
//
// An invocation runs until it must wait for others. The lanes of a SIMD-group that wait earliest
// in the program go on first, so lanes that have parted meet again as they do on a GPU.
#pragma once
#include "vectors.h"
#include <setjmp.h>
#include <stdlib.h>
#include <ucontext.h>

namespace shim {
using metal::uint, metal::uint3;
constexpr uint WIDTH = 32, DEPTH = 32, STACK = 256 << 10;

enum class State { Ready, AtLanes, AtBarrier, Done };

struct Invocation {
    // Named as Metal's attributes are.
    uint3 thread_position_in_grid, thread_position_in_threadgroup, threadgroup_position_in_grid,
        threads_per_threadgroup, threadgroups_per_grid;
    uint thread_index_in_threadgroup, thread_index_in_simdgroup, simdgroup_index_in_threadgroup,
        simdgroups_per_threadgroup, threads_per_simdgroup, thread_execution_width;
    State state;
    bool has_started;
    // Where it waits: return addresses, outermost first.
    void* place[DEPTH];
    void* base;
    // What it offers to the other lanes, and what they offered, with a bit for each that did.
    unsigned char offer[32], offers[WIDTH][32];
    uint together;
    jmp_buf resume;
};

inline Invocation* self;
inline jmp_buf scheduler;
inline void** bound;
void invoke(void** buffers);

inline void wait(State state) {
    void* calls[DEPTH];
    uint depth = 0;
    for (auto frame = (void**)__builtin_frame_address(0); frame != self->base && depth < DEPTH; frame = (void**)frame[0])
        calls[depth++] = frame[1];
    for (uint at = 0; at < DEPTH; at++) self->place[at] = at < depth ? calls[depth - 1 - at] : nullptr;
    self->state = state;
    if (!_setjmp(self->resume)) _longjmp(scheduler, 1);
}

inline void start() {
    self->base = __builtin_frame_address(0);
    invoke(bound);
    wait(State::Done);
}

inline void resume(Invocation& own, char* stack) {
    self = &own;
    if (_setjmp(scheduler)) return;
    if (own.has_started) _longjmp(own.resume, 1);
    own.has_started = true;
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = {.ss_sp = stack, .ss_size = STACK};
    makecontext(&context, start, 0);
    setcontext(&context);
}

inline int compare(const Invocation& a, const Invocation& b) {
    for (uint at = 0; at < DEPTH; at++)
        if (a.place[at] != b.place[at]) return a.place[at] < b.place[at] ? -1 : 1;
    return 0;
}

// Runs a SIMD-group until all its lanes are at a barrier or done.
inline void run_lanes(Invocation* lanes, uint count, char* stacks) {
    for (;;) {
        Invocation* earliest = nullptr;
        for (uint at = 0; at < count; at++) {
            if (lanes[at].state == State::Ready) resume(lanes[at], stacks + at * STACK);
            if (lanes[at].state == State::AtLanes && (!earliest || compare(lanes[at], *earliest) < 0)) earliest = lanes + at;
        }
        if (!earliest) return;
        uint together = 0;
        unsigned char offers[WIDTH][32];
        for (uint at = 0; at < count; at++) {
            together |= uint(lanes[at].state == State::AtLanes && !compare(lanes[at], *earliest)) << at;
            __builtin_memcpy(offers[at], lanes[at].offer, 32);
        }
        for (uint at = 0; at < count; at++) {
            if (!(together >> at & 1)) continue;
            __builtin_memcpy(lanes[at].offers, offers, sizeof offers);
            lanes[at].together = together, lanes[at].state = State::Ready;
        }
    }
}

inline const char* run_group(Invocation* all, uint count, char* stacks) {
    for (;;) {
        // Last first, so that a missing barrier shows.
        for (uint first = (count - 1) / WIDTH * WIDTH; first < count; first -= WIDTH)
            run_lanes(all + first, count - first < WIDTH ? count - first : WIDTH, stacks + size_t(first) * STACK);
        for (uint at = 0; at < count; at++)
            if (compare(all[at], all[0])) return "only some invocations reach a barrier";
        if (all[0].state == State::Done) return nullptr;
        for (uint at = 0; at < count; at++) all[at].state = State::Ready;
    }
}

struct Buffer {
    void* start;
    template <class T> operator T*() const { return (T*)start; }
    template <class T> operator T&() const { return *(T*)start; }
};

template <class T, size_t N> struct Array {
    T elements[N];
    T& operator[](size_t at) const { return at < N ? const_cast<T&>(elements[at]) : (abort(), *(T*)this); }
};
} // namespace shim

// `launch` is the threadgroup's shape, and then how many there are. It gives any fault.
extern "C" const char* dispatch(void* input, void* output, void* sizes, const metal::uint* launch) {
    using namespace shim;
    void* buffers[] = {input, output, sizes};
    bound = buffers;
    const uint x = launch[0], y = launch[1], count = x * y * launch[2];
    auto all = (Invocation*)malloc(count * sizeof(Invocation));
    auto stacks = (char*)malloc(size_t(count) * STACK);
    const char* fault = nullptr;
    for (uint group = 0; group < launch[3] && !fault; group++) {
        for (uint at = 0; at < count; at++) {
            const uint3 id(at % x, at / x % y, at / x / y);
            all[at] = {uint3(group * x + id.x, id.y, id.z), id, uint3(group, 0, 0), uint3(x, y, launch[2]),
                uint3(launch[3], 1, 1), at, at % WIDTH, at / WIDTH, (count + WIDTH - 1) / WIDTH, WIDTH, WIDTH};
        }
        fault = run_group(all, count, stacks);
    }
    free(all), free(stacks);
    return fault;
}
