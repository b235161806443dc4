// `workgroupTakeTile`.
import tile::state::{take_ticket};
import user::{index};

fn main() -> u32 {
    return take_ticket(index);
}
