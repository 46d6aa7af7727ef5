//! Prints each case's hash.

fn main() {
    (0..portable::cases()).for_each(|case| println!("{:x}", portable::hash(case)));
}
