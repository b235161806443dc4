// Where a reduction writes.
import element::{Element};
import operator::{Sum, lower};
import parameters::{FINDS_POSITION};

var<storage, read_write> output: array<Element>;
var<storage, read_write> index: array<u32>;

fn store_whole_result(sum: Sum) {
    output[0] = lower(sum);
    if FINDS_POSITION {
        index[0] = sum.position;
    }
}
