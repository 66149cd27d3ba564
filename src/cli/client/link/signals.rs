//! Ctrl-C, `kill` and a closed terminal.

use tokio::signal::unix::{Signal, SignalKind, signal};

use crate::cli::client::exit::Failure;

/// While these are caught, stopping the command leaves it time to clear up.
pub struct StopSignals([Signal; 3]);

impl StopSignals {
    pub fn catch() -> std::io::Result<Self> {
        Ok(Self([
            signal(SignalKind::interrupt())?,
            signal(SignalKind::terminate())?,
            signal(SignalKind::hangup())?,
        ]))
    }

    pub async fn unless_stopped(
        &mut self,
        work: impl Future<Output = anyhow::Result<()>>,
    ) -> anyhow::Result<()> {
        let stopped = self.0.iter_mut().map(|signal| Box::pin(signal.recv()));
        tokio::select! {
            outcome = work => outcome,
            _ = futures_util::future::select_all(stopped) => Err(Failure::Interrupted.into()),
        }
    }
}
