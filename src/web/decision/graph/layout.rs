//! A layered layout for a graph without cycles.
//!
//! An arrow that skips a layer is given a lane through it, so no arrow passes behind a box.

use std::collections::HashMap;

pub const BOX_WIDTH: usize = 168;
pub const BOX_HEIGHT: usize = 62;
const LAYER_GAP: usize = 48;
const SLOT_GAP: usize = 14;
const MARGIN: usize = 8;

/// A drawing may be this wide before it has to scroll.
const COMFORTABLE_WIDTH: usize = 860;

type Point = (usize, usize);

pub struct Drawing {
    pub width: usize,
    pub height: usize,
    /// The top left corner of each box.
    pub corners: Vec<Point>,
    /// The SVG path of each arrow.
    pub arrows: Vec<String>,
}

/// A box, or a lane that the arrows from one box share through one layer.
struct Slot {
    layer: usize,
    /// The slots in the layer before that lead to it.
    fed_by: Vec<usize>,
}

/// `reads[n]` lists the boxes that box `n` reads, which all come before it.
pub fn arrange(reads: &[Vec<usize>]) -> Drawing {
    let slots = add_lanes(reads, &assign_layers(reads));
    let layers = order(&slots);
    let [across, down] =
        [false, true].map(|downwards| place(&slots, &layers, reads.len(), downwards));
    if across.width <= COMFORTABLE_WIDTH.max(down.width) {
        across
    } else {
        down
    }
}

/// Each box comes after all that it reads. One that reads nothing stands just before its first use.
fn assign_layers(reads: &[Vec<usize>]) -> Vec<usize> {
    let mut layers = vec![0; reads.len()];
    let mut first_use: Vec<Option<usize>> = vec![None; reads.len()];
    for (reader, read) in reads.iter().enumerate() {
        let layer = read.iter().map(|from| layers[*from] + 1).max().unwrap_or(0);
        layers[reader] = layer;
        for from in read {
            first_use[*from] = Some(first_use[*from].map_or(layer, |known| known.min(layer)));
        }
    }
    for (index, first_use) in first_use.into_iter().enumerate() {
        if let Some(layer) = first_use.filter(|_| reads[index].is_empty()) {
            layers[index] = layer - 1;
        }
    }
    layers
}

/// The boxes keep their indexes, and the lanes follow them.
fn add_lanes(reads: &[Vec<usize>], layers: &[usize]) -> Vec<Slot> {
    let mut slots: Vec<Slot> = layers
        .iter()
        .map(|layer| Slot {
            layer: *layer,
            fed_by: Vec::new(),
        })
        .collect();
    let mut lanes = HashMap::new();
    for (reader, read) in reads.iter().enumerate() {
        for &from in read {
            let mut last = from;
            for layer in layers[from] + 1..layers[reader] {
                last = *lanes.entry((from, layer)).or_insert_with(|| {
                    slots.push(Slot {
                        layer,
                        fed_by: vec![last],
                    });
                    slots.len() - 1
                });
            }
            slots[reader].fed_by.push(last);
        }
    }
    slots
}

/// Sweeps to and fro, moving each slot towards its neighbours so that few arrows cross.
fn order(slots: &[Slot]) -> Vec<Vec<usize>> {
    let mut layers = vec![Vec::new(); slots.iter().map(|slot| slot.layer + 1).max().unwrap_or(0)];
    let mut feeds = vec![Vec::new(); slots.len()];
    for (index, slot) in slots.iter().enumerate() {
        layers[slot.layer].push(index);
        slot.fed_by.iter().for_each(|from| feeds[*from].push(index));
    }
    // Where each slot stands in its layer, in thousandths.
    let mut places = vec![0; slots.len()];
    for forwards in [true, false, true, false, true] {
        for step in 0..layers.len() {
            let at = if forwards {
                step
            } else {
                layers.len() - 1 - step
            };
            let layer = &mut layers[at];
            layer.sort_by_cached_key(|&index| {
                let neighbours = if forwards {
                    &slots[index].fed_by
                } else {
                    &feeds[index]
                };
                let total: usize = neighbours.iter().map(|other| places[*other]).sum();
                total.checked_div(neighbours.len()).unwrap_or(places[index])
            });
            for (rank, index) in layer.iter().enumerate() {
                places[*index] = (2 * rank + 1) * 500 / layer.len();
            }
        }
    }
    layers
}

/// Works in distances along the flow and across it, which `point` turns into x and y.
fn place(slots: &[Slot], layers: &[Vec<usize>], boxes: usize, downwards: bool) -> Drawing {
    let point = |along, across| {
        if downwards {
            (across, along)
        } else {
            (along, across)
        }
    };
    let (length, breadth) = point(BOX_WIDTH, BOX_HEIGHT);
    let room = |index: usize| {
        if index < boxes {
            breadth + SLOT_GAP
        } else {
            SLOT_GAP
        }
    };
    let extent = |layer: &Vec<usize>| layer.iter().map(|index| room(*index)).sum::<usize>();
    let widest = layers.iter().map(extent).max().unwrap_or(0);
    let mut middles = vec![0; slots.len()];
    for layer in layers {
        let mut edge = (widest - extent(layer)) / 2;
        for &index in layer {
            middles[index] = edge + room(index) / 2;
            edge += room(index);
        }
    }
    let start = |index: usize| MARGIN + slots[index].layer * (length + LAYER_GAP);
    let at = |along, index: usize| {
        let (x, y) = point(along, middles[index]);
        format!("{x} {y}")
    };
    // An arrow is traced back from its head, through any lanes, to the box that it leaves.
    let arrow = |mut to: usize, mut from: usize| {
        let mut path = format!("M{}", at(start(to), to));
        loop {
            let bend = start(to) - LAYER_GAP / 2;
            path += &format!(
                "C{} {} {}",
                at(bend, to),
                at(bend, from),
                at(start(from) + length, from)
            );
            if from < boxes {
                return path;
            }
            path += &format!("L{}", at(start(from), from));
            (to, from) = (from, slots[from].fed_by[0]);
        }
    };
    let ends = (0..boxes).flat_map(|to| slots[to].fed_by.iter().map(move |from| (to, *from)));
    let span = (layers.len() * (length + LAYER_GAP)).saturating_sub(LAYER_GAP) + 2 * MARGIN;
    let (width, height) = point(span, widest);
    Drawing {
        width,
        height,
        corners: (0..boxes)
            .map(|index| point(start(index), middles[index] - breadth / 2))
            .collect(),
        arrows: ends.map(|(to, from)| arrow(to, from)).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every graph of five boxes in which each reads only earlier ones.
    fn small_graphs() -> impl Iterator<Item = Vec<Vec<usize>>> {
        let reads = |bits: usize, to: usize| {
            let has_arrow = |from: &usize| bits >> (to * to.saturating_sub(1) / 2 + from) & 1 == 1;
            (0..to).filter(has_arrow).collect()
        };
        (0..1 << 10).map(move |bits| (0..5).map(|to| reads(bits, to)).collect())
    }

    #[test]
    fn boxes_stay_apart_and_inside_and_every_arrow_is_drawn() {
        for reads in small_graphs() {
            let drawing = arrange(&reads);
            assert_eq!(
                drawing.arrows.len(),
                reads.iter().map(Vec::len).sum::<usize>()
            );
            for (index, &(x, y)) in drawing.corners.iter().enumerate() {
                assert!(
                    x + BOX_WIDTH <= drawing.width && y + BOX_HEIGHT <= drawing.height,
                    "{reads:?}"
                );
                for &(left, top) in &drawing.corners[..index] {
                    assert!(
                        x.abs_diff(left) > BOX_WIDTH || y.abs_diff(top) > BOX_HEIGHT,
                        "{reads:?}"
                    );
                }
            }
        }
    }

    #[test]
    fn no_arrow_skips_a_layer_without_a_lane() {
        for reads in small_graphs() {
            let slots = add_lanes(&reads, &assign_layers(&reads));
            for slot in &slots {
                assert!(
                    slot.fed_by
                        .iter()
                        .all(|from| slots[*from].layer + 1 == slot.layer),
                    "{reads:?}"
                );
            }
        }
    }
}
