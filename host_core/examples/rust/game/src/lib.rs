//! A ball with a trail. Edit it while it runs, and save.
#![forbid(unsafe_code)]

use sdk::{Canvas, HEIGHT, WIDTH};
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;

const SIZE: i32 = 20;
const COLOUR: u32 = 0xffcc00;

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Point {
    x: i32,
    y: i32,
}

#[derive(Serialize, Deserialize)]
struct Bounce {
    ball: Point,
    speed: Point,
    trail: VecDeque<Point>,
}

fn advance(place: &mut i32, speed: &mut i32, limit: i32) {
    if !(0..=limit - SIZE).contains(&(*place + *speed)) {
        *speed = -*speed;
    }
    *place += *speed;
}

impl swapgate::Game for Bounce {
    type Engine = Canvas;

    fn init() -> Self {
        Self { ball: Point { x: 0, y: 0 }, speed: Point { x: 3, y: 2 }, trail: VecDeque::new() }
    }

    fn tick(&mut self, canvas: &Canvas) {
        advance(&mut self.ball.x, &mut self.speed.x, WIDTH);
        advance(&mut self.ball.y, &mut self.speed.y, HEIGHT);
        self.trail.push_front(self.ball);
        self.trail.truncate(200);
        for point in &self.trail {
            canvas.fill(point.x + SIZE / 2, point.y + SIZE / 2, 2, 2, 0x808080);
        }
        canvas.fill(self.ball.x, self.ball.y, SIZE, SIZE, COLOUR);
    }
}

swapgate::module!(Bounce);
