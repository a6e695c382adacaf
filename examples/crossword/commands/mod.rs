//! The command line.

pub mod analyse;
pub mod contest;
mod entry;
mod files;
mod learn;
mod play;
mod positions;

use std::io::{BufRead, Write};
use std::path::PathBuf;
use std::sync::Arc;

use clap::{Parser, Subcommand};

use crate::player::Player;
use crate::search::Knowledge;

pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// A crossword-game player whose judgement is written in rules.
///
/// A PLAYER is naive, hi-leave, best-fast, simulate, or the path of a rule file.
#[derive(Parser)]
#[command(name = "crossword")]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// The word list, one word on each line [default: the system's dictionary]
    #[arg(long, global = true, value_name = "FILE")]
    words: Option<PathBuf>,
    /// A leave table made by `train` [default: the one built in]
    #[arg(long, global = true, value_name = "FILE")]
    leaves: Option<PathBuf>,
    /// Threads for matches, simulation and fitting; results do not depend on it [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

#[derive(Subcommand)]
enum Command {
    /// Draw a board and rank its moves, with each rule's term
    #[command(alias = "analyze")]
    Analyse(analyse::Analyse),
    /// Play a game against the rules
    Play(play::Play),
    /// Play pairs of games on the same bag, with the seats swapped
    Match(contest::Match),
    /// Count and score the placements for each line of standard input: board, tab, rack
    Moves(positions::Moves),
    /// Solve the endgame on each line of standard input: board, tab, rack, tab, opponent's rack
    Endgame(positions::Endgame),
    /// Learn a leave table by self-play, and print it
    Train(learn::Train),
    /// Fit the weights of the rules' terms by least squares, and print them
    Fit(learn::Fit),
}

impl Arguments {
    pub fn run(self, input: &mut dyn BufRead, out: &mut dyn Write) -> Outcome {
        if let Some(threads) = self.threads {
            rayon::ThreadPoolBuilder::new().num_threads(threads.into()).build_global()?;
        }
        let lexicon = files::lexicon(self.words.as_deref())?;
        let leaves = files::leaves(self.leaves.as_deref())?;
        let share = |lexicon| Arc::new(Knowledge { lexicon, leaves });
        match self.command {
            Command::Analyse(command) => command.run(&share(lexicon), input, out),
            Command::Play(command) => command.run(&share(lexicon), input, out),
            Command::Match(command) => command.run(&share(lexicon), out),
            Command::Moves(command) => command.run(&lexicon, input, out),
            Command::Endgame(command) => command.run(&lexicon, input, out),
            Command::Train(command) => command.run(lexicon, out),
            Command::Fit(command) => command.run(&share(lexicon), out),
        }
    }
}

/// Loads a player and shows its warnings: a misspelt attribute would otherwise just silence a rule.
fn load_player(name: &str, knowledge: &Arc<Knowledge>) -> Result<Player, String> {
    Player::load(name, knowledge).inspect(|player| player.warnings().for_each(|warning| eprintln!("{warning}")))
}
