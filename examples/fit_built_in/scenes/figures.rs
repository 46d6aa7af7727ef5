//! Charts, diagrams and screenshots: large fills with small text. They are not anti-aliased.

use modeseg::ndarray::s;

use super::draw::{Canvas, Grid, palette};
use super::graphics::{chart, stroke, text};
use super::{Random, Scene};

/// The first colours of the palette. The rest are fills.
const PANEL: u32 = 1;
const INKS: [u32; 2] = [2, 3];
const FILLS: u32 = 4;

/// The top, left, height and width, as shares of the frame.
type Part = [f64; 4];

struct Figure {
    canvas: Canvas,
    colours: Vec<[f64; 3]>,
    /// The height of its text.
    size: f64,
}

pub fn figure(seed: u64) -> Scene {
    let random = &mut Random::for_kind("figure", seed);
    let (grid, channels) = (Grid::image(random, 280, 720), if random.chance(0.75) { 3 } else { 1 });
    let (ground, is_dark) = (random.uniform(228.0, 255.0).round(), random.chance(0.15));
    let greys = [ground, ground - random.uniform(18.0, 50.0), random.uniform(0.0, 50.0), 255.0];
    let mut colours =
        Vec::from(greys.map(|grey| [if is_dark { 255.0 - grey } else { grey }.round(); 3]));
    let paleness = random.sometimes(0.3, 0.4, 0.7);
    let fills = palette(random, channels, 45.0, 7).into_iter();
    colours.extend(fills.map(|fill| fill.map(|level| level + paleness * (255.0 - level))));
    let mut figure = Figure {
        canvas: Canvas::new(grid, colours.len()),
        colours,
        size: random.log_uniform(9.0, 22.0),
    };
    match random.integer(0, 9) {
        0..4 => figure.screen(random),
        4..8 => figure.plot(random),
        _ => figure.diagram(random),
    }
    let Figure { canvas: Canvas { paint, .. }, colours, .. } = figure;
    grid.scene(&paint, false, channels, |index, channel| colours[paint[index] as usize][channel])
}

impl Figure {
    fn screen(&mut self, random: &mut Random) {
        let (bar, side) = (random.uniform(0.07, 0.16), random.sometimes(0.7, 0.15, 0.3));
        self.label(random, [0.0, 0.0, bar, 1.0], FILLS);
        if side > 0.0 {
            self.label(random, [bar, 0.0, 1.0 - bar, side], PANEL);
        }
        let (height, width) = (random.uniform(0.15, 0.65), random.uniform(0.3, 0.95 - side));
        self.label(random, [bar + 0.03, side + 0.03, height, width], 0);
        for turn in 0..random.integer(0, 3) {
            let button = [0.86, side + 0.04 + 0.22 * turn as f64, 0.09, 0.18];
            self.label(random, button, self.fill(turn));
        }
    }

    fn plot(&mut self, random: &mut Random) {
        let (width, fills) = (random.uniform(0.6, 0.88), self.colours.len() - FILLS as usize);
        self.draw(
            [0.1, 0.1, 0.8, width],
            1 + fills,
            |part| chart(random, part, 1.5),
            |paint| FILLS + paint - 1,
        );
        for caption in [[0.01, 0.3, 0.08, 0.4], [0.9, 0.15, 0.08, 0.7], [0.2, 0.01, 0.6, 0.08]] {
            if random.chance(0.75) {
                self.label(random, caption, 0);
            }
        }
        for turn in 0..if width < 0.7 { random.integer(3, 6) } else { 0 } {
            let top = 0.2 + 0.1 * turn as f64;
            self.paint([top + 0.01, 0.81, 0.04, 0.03], self.fill(turn));
            self.label(random, [top, 0.85, 0.07, 0.14], 0);
        }
    }

    /// Boxes with outlines, and lines between them.
    fn diagram(&mut self, random: &mut Random) {
        let ([_, height, width], weight) = (self.canvas.grid.extent(), random.uniform(1.4, 3.5));
        let (rows, columns) = (random.integer(1, 3), random.integer(2, 4));
        let (tall, wide) = (random.uniform(0.1, 0.2), 0.65 / columns as f64);
        let centre = |turn: usize| {
            [(turn / columns, rows), (turn % columns, columns)]
                .map(|(at, count)| (at as f64 + 0.5) / count as f64)
        };
        for turn in 1..rows * columns {
            let other = if turn % columns == 0 { turn - columns } else { turn - 1 };
            let [from, to] = [turn, other].map(centre).map(|[y, x]| [0.0, y * height, x * width]);
            stroke(&mut self.canvas, from, to, weight, INKS[0]);
        }
        for turn in 0..rows * columns {
            let ([y, x], [dy, dx]) = (centre(turn), [weight / height, weight / width]);
            let (top, left) = (y - tall / 2.0, x - wide / 2.0);
            self.paint([top - dy, left - dx, tall + 2.0 * dy, wide + 2.0 * dx], INKS[0]);
            self.label(random, [top, left, tall, wide], self.fill(turn));
        }
    }

    fn fill(&self, turn: usize) -> u32 {
        FILLS + (turn % (self.colours.len() - FILLS as usize)) as u32
    }

    fn paint(&mut self, part: Part, colour: u32) {
        self.draw(part, 2, |part| part.paint.fill(1), |_| colour);
    }

    /// Fills a `part` with the `ground`, and writes on some of it in the ink that stands out more.
    fn label(&mut self, random: &mut Random, part @ [top, left, height, width]: Part, ground: u32) {
        self.paint(part, ground);
        let apart =
            |ink: u32| (self.colours[ink as usize][0] - self.colours[ground as usize][0]).abs();
        let ink = INKS[usize::from(apart(INKS[1]) > apart(INKS[0]))];
        let inside = [
            top + 0.2 * height.min(0.1),
            left + 0.01,
            0.8 * height,
            width * random.uniform(0.45, 0.95),
        ];
        let size = self.size;
        self.draw(inside, 2, |part| text(random, part, [1.45, size], 1.0), |_| ink);
    }

    /// Has `work` draw in so many `colours` on a blank `part`, and copies all but its ground.
    fn draw(
        &mut self,
        [top, left, height, width]: Part,
        colours: usize,
        work: impl FnOnce(&mut Canvas),
        recolour: impl Fn(u32) -> u32,
    ) {
        let [rows, columns] = [(1, top, height), (2, left, width)].map(|(axis, start, length)| {
            let side = self.canvas.grid.shape[axis] as f64;
            (start * side) as usize..((start + length).min(1.0) * side) as usize
        });
        let grid = Grid { shape: [1, rows.len(), columns.len()], ..self.canvas.grid };
        let mut part = Canvas::new(grid, colours);
        work(&mut part);
        self.canvas.paint.slice_mut(s![.., rows, columns]).zip_mut_with(
            &part.paint,
            |own, &paint| {
                *own = if paint == 0 { *own } else { recolour(paint) };
            },
        );
    }
}
