//! What tells the ground of a photograph or a drawing from the things on it.

use super::features::Sink;
use crate::math::power;
use crate::regions::Node;

/// The ground is large, and runs along the rim of a picture of this `size`.
pub(super) fn features<R>(node: &Node<R>, size: f32, is_volume: bool, sink: &mut impl Sink<f32>) {
    let rim = if is_volume { 6.0 * power(size, 2.0 / 3.0) } else { 4.0 * size.sqrt() };
    sink.root("share of picture", node.size / size);
    sink.root("share of picture's rim", node.rim / rim);
    sink.root("rim", node.rim / (node.rim + node.perimeter));
}
