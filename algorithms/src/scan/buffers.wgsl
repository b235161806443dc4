// Where a scan reads and writes. A reverse scan is a forward one over mirrored positions.
import element::{Element};
import operator::{Sum, lower};
import origin::{load as load_original};
import parameters::{EXCLUSIVE, IS_IN_PLACE, IS_REVERSED};
import tile::counts::{element_count};

var<storage, read_write> output: array<Element>;
// Only a scan in place has this binding.
var<storage, read_write> input: array<Element>;

fn buffer_position(at: u32) -> u32 {
    if IS_REVERSED {
        return element_count() - 1u - at;
    } else {
        return at;
    }
}

fn load(at: u32) -> Element {
    if IS_IN_PLACE {
        return input[buffer_position(at)];
    } else {
        return load_original(buffer_position(at));
    }
}

// Items past the end read the last element, so in place all loads must finish before any store.
fn finish_loads() {
    if IS_IN_PLACE {
        storageBarrier();
    }
}

fn store(at: u32, result: Element) {
    if IS_IN_PLACE {
        input[buffer_position(at)] = result;
    } else {
        output[buffer_position(at)] = result;
    }
}

// An element's result, from the folds without it and with it.
fn result_of(without_element: Sum, with_element: Sum) -> Element {
    // This is a `let` so that both arms stay, and one module serves either kind by its constant.
    let is_exclusive = EXCLUSIVE;
    if is_exclusive {
        return lower(without_element);
    } else {
        return lower(with_element);
    }
}
