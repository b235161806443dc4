// Runs a threadgroup on one thread, with a coroutine for each invocation.
//
// An invocation runs until it must wait for others. Within a SIMD-group, the lanes that are waiting at
// the earliest point in the program continue first, so divergent lanes reconverge as they do on a GPU.
#pragma once
#include "vectors.h"
#include <setjmp.h>
#include <stdlib.h>
#include <ucontext.h>

namespace shim {
using metal::uint, metal::uint3;
// The number of lanes in a SIMD-group, as on Apple's GPUs.
constexpr uint WIDTH = 32;
// How many return addresses are recorded to identify the place where an invocation waits.
constexpr uint MAX_CALL_DEPTH = 32;
// The size of each invocation's stack.
constexpr uint STACK_BYTES = 256 << 10;
// The size of the largest value that lanes can exchange.
constexpr uint OFFER_BYTES = 32;

// `AtLanes` means waiting in a SIMD-group function, and `AtBarrier` in a threadgroup barrier.
enum class State { Ready, AtLanes, AtBarrier, Done };

struct Invocation {
    // The built-in inputs, under the names of Metal's attributes.
    uint3 thread_position_in_grid, thread_position_in_threadgroup, threadgroup_position_in_grid,
        threads_per_threadgroup, threadgroups_per_grid;
    uint thread_index_in_threadgroup, thread_index_in_simdgroup, simdgroup_index_in_threadgroup,
        simdgroups_per_threadgroup, threads_per_simdgroup, thread_execution_width;
    State state;
    bool has_started;
    // The place where the invocation is waiting, as its return addresses, outermost first.
    void* place[MAX_CALL_DEPTH];
    // The coroutine's outermost frame, at which a walk of its stack stops.
    void* base;
    // The value that this invocation offers to the other lanes.
    unsigned char offer[OFFER_BYTES];
    // What each lane offered in the latest exchange, and a bit for each lane that took part in it.
    unsigned char offers[WIDTH][OFFER_BYTES];
    uint active_lanes;
    jmp_buf resume;
};

// The invocation that is running.
inline Invocation* self;
inline jmp_buf scheduler;
inline void** bound_buffers;
// Calls the kernel. metal.py appends the definition to the kernel's text.
void invoke(void** buffers);

// Records where the running invocation is, and returns control to the scheduler.
inline void wait(State state) {
    void* calls[MAX_CALL_DEPTH];
    uint depth = 0;
    for (auto frame = (void**)__builtin_frame_address(0); frame != self->base && depth < MAX_CALL_DEPTH; frame = (void**)frame[0])
        calls[depth++] = frame[1];
    for (uint at = 0; at < MAX_CALL_DEPTH; at++) self->place[at] = at < depth ? calls[depth - 1 - at] : nullptr;
    self->state = state;
    if (!_setjmp(self->resume)) _longjmp(scheduler, 1);
}

inline void start() {
    self->base = __builtin_frame_address(0);
    invoke(bound_buffers);
    wait(State::Done);
}

// Runs an invocation until it next waits.
inline void resume(Invocation& invocation, char* stack) {
    self = &invocation;
    if (_setjmp(scheduler)) return;
    if (invocation.has_started) _longjmp(invocation.resume, 1);
    invocation.has_started = true;
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = {.ss_sp = stack, .ss_size = STACK_BYTES};
    makecontext(&context, start, 0);
    setcontext(&context);
}

// Orders two waiting invocations by their place in the program. 0 means the same place.
inline int compare(const Invocation& a, const Invocation& b) {
    for (uint at = 0; at < MAX_CALL_DEPTH; at++)
        if (a.place[at] != b.place[at]) return a.place[at] < b.place[at] ? -1 : 1;
    return 0;
}

// Runs a SIMD-group until all its lanes are at a barrier or done.
inline void run_lanes(Invocation* lanes, uint count, char* stacks) {
    for (;;) {
        Invocation* earliest = nullptr;
        for (uint at = 0; at < count; at++) {
            if (lanes[at].state == State::Ready) resume(lanes[at], stacks + at * STACK_BYTES);
            if (lanes[at].state == State::AtLanes && (!earliest || compare(lanes[at], *earliest) < 0)) earliest = lanes + at;
        }
        if (!earliest) return;
        uint active_lanes = 0;
        unsigned char offers[WIDTH][OFFER_BYTES];
        for (uint at = 0; at < count; at++) {
            active_lanes |= uint(lanes[at].state == State::AtLanes && !compare(lanes[at], *earliest)) << at;
            __builtin_memcpy(offers[at], lanes[at].offer, OFFER_BYTES);
        }
        for (uint at = 0; at < count; at++) {
            if (!(active_lanes >> at & 1)) continue;
            __builtin_memcpy(lanes[at].offers, offers, sizeof offers);
            lanes[at].active_lanes = active_lanes;
            lanes[at].state = State::Ready;
        }
    }
}

// Runs a threadgroup from barrier to barrier. Returns a description of any fault, or null.
inline const char* run_group(Invocation* all, uint count, char* stacks) {
    for (;;) {
        // The SIMD-groups run from the last to the first, so that a missing barrier gives a wrong result.
        // The loop ends when `first` wraps below zero.
        for (uint first = (count - 1) / WIDTH * WIDTH; first < count; first -= WIDTH)
            run_lanes(all + first, count - first < WIDTH ? count - first : WIDTH, stacks + size_t(first) * STACK_BYTES);
        for (uint at = 0; at < count; at++)
            if (compare(all[at], all[0])) return "only some invocations reach a barrier";
        if (all[0].state == State::Done) return nullptr;
        for (uint at = 0; at < count; at++) all[at].state = State::Ready;
    }
}

// A buffer argument, which converts to whatever pointer or reference the kernel declares.
struct Buffer {
    void* start;
    template <class T> operator T*() const { return (T*)start; }
    template <class T> operator T&() const { return *(T*)start; }
};

// An array that aborts on an index out of bounds.
template <class T, size_t N> struct Array {
    T elements[N];
    T& operator[](size_t at) const {
        if (at >= N) abort();
        return const_cast<T&>(elements[at]);
    }
};
} // namespace shim

// Runs the kernel on `buffers`, which are in the order of their slots. `launch` holds the threadgroup's
// three extents, and then the number of threadgroups along each axis.
// Returns a description of any fault, or null.
extern "C" const char* dispatch(void** buffers, const metal::uint* launch) {
    using namespace shim;
    bound_buffers = buffers;
    const uint x = launch[0];
    const uint y = launch[1];
    const uint count = x * y * launch[2];
    auto all = (Invocation*)malloc(count * sizeof(Invocation));
    auto stacks = (char*)malloc(size_t(count) * STACK_BYTES);
    const uint3 groups(launch[3], launch[4], launch[5]);
    const char* fault = nullptr;
    for (uint group = 0; group < groups.x * groups.y * groups.z && !fault; group++) {
        const uint3 place(group % groups.x, group / groups.x % groups.y, group / groups.x / groups.y);
        for (uint at = 0; at < count; at++) {
            const uint3 id(at % x, at / x % y, at / x / y);
            const uint3 global_id(place.x * x + id.x, place.y * y + id.y, place.z * launch[2] + id.z);
            all[at] = {global_id, id, place, uint3(x, y, launch[2]),
                groups, at, at % WIDTH, at / WIDTH, (count + WIDTH - 1) / WIDTH, WIDTH, WIDTH};
        }
        fault = run_group(all, count, stacks);
    }
    free(all);
    free(stacks);
    return fault;
}
