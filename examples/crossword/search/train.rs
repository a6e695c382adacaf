//! Learns leave values by self-play.
//!
//! A leave is worth what the next turn will gain by it: the equity of the best move from the leave and a random draw,
//! less that from a wholly random rack. At each turn of a game, several random racks are tried on the board. Every part of
//! a random rack is itself a leave with a random draw, so one search gives a sample for over a hundred leaves.
//! Equity includes the next leave, so the table feeds on itself and comes to see further than one turn.

use super::Knowledge;
use super::leaves::{Leaves, Slots, TERMS};
use crate::game::lexicon::Lexicon;
use crate::game::state::{Game, Random, may_exchange, random_rack, stream};
use crate::game::tiles::{RACK_SIZE, Rack, spread_out};

const RACKS_A_TURN: usize = 8;
/// The first step of a term, in points. Later steps shrink with the errors it has seen (AdaGrad), and to nothing at the end.
const STEP: f32 = 0.8;
/// Leaves worth less than this are seldom kept, so it matters less to get them right.
const POOR: f32 = -8.0;
/// Each size of leave counts alike, however many parts of that size a rack has. Six-tile leaves are rare in play.
const SIZE_WEIGHTS: [f32; RACK_SIZE + 1] =
    [0.0, 1.0 / 7.0, 1.0 / 21.0, 1.0 / 35.0, 1.0 / 35.0, 1.0 / 21.0, 1.0 / 14.0, 0.0];

pub fn train(lexicon: Lexicon, games: u64, seed: u64, mut on_game: impl FnMut()) -> Leaves {
    let knowledge = Knowledge { lexicon, leaves: Leaves::untrained() };
    let mut trainer = Trainer { knowledge, squared_errors: vec![100.0; TERMS], step: STEP };
    for number in 0..games {
        trainer.step = STEP * (2.0 - 2.0 * number as f32 / games as f32).min(1.0);
        trainer.play(Game::new(stream(seed, 2 * number)), &mut stream(seed, 2 * number + 1));
        on_game();
    }
    trainer.knowledge.leaves
}

struct Trainer {
    knowledge: Knowledge,
    squared_errors: Vec<f32>,
    step: f32,
}

impl Trainer {
    fn play(&mut self, mut game: Game, random: &mut Random) {
        while !game.is_over && may_exchange(game.bag.len()) {
            let mut pool = spread_out(&game.position().unseen);
            pool.extend(game.rack().tiles());
            let trials: [(Rack, f32); RACKS_A_TURN] = std::array::from_fn(|_| {
                let rack = random_rack(&mut pool, RACK_SIZE, random);
                (rack, self.knowledge.greedy(&game.board, rack, game.bag.len()).1)
            });
            let total: f32 = trials.iter().map(|(_, equity)| equity).sum();
            for (rack, equity) in trials {
                self.learn(rack, equity - (total - equity) / (RACKS_A_TURN - 1) as f32);
            }
            let (chosen, _) = self.knowledge.greedy(&game.board, game.rack(), game.bag.len());
            game.play(&chosen, &self.knowledge.lexicon);
        }
    }

    /// Moves the worth of every part of a rack towards what the rack gained.
    fn learn(&mut self, rack: Rack, gain: f32) {
        let slots = Slots::of_parts(rack);
        let mut errors = self.knowledge.leaves.worths(rack);
        for (places, error) in errors.iter_mut().enumerate() {
            let weight = SIZE_WEIGHTS[places.count_ones() as usize] * if *error < POOR { 0.3 } else { 1.0 };
            *error = weight * (gain - *error);
            self.nudge(slots[places].shape, *error);
        }
        // A group's term answers for the errors of all the parts that contain it.
        for place in (0..RACK_SIZE).map(|place| 1 << place) {
            (0..errors.len())
                .filter(|places| places & place == 0)
                .for_each(|places| errors[places] += errors[places | place]);
        }
        for (slots, error) in slots.iter().zip(errors).filter(|(slots, _)| slots.group != 0) {
            self.nudge(slots.group, error);
        }
    }

    fn nudge(&mut self, slot: usize, error: f32) {
        self.squared_errors[slot] += error * error;
        self.knowledge.leaves.terms[slot] += self.step * error / self.squared_errors[slot].sqrt();
    }
}
