//! Ctrl-C and its kin cancel a run that writes, so that it removes its unfinished output.

use std::ffi::c_int;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use signal_hook::{consts, flag, low_level};

#[cfg(unix)]
const ENDING: &[c_int] = &[consts::SIGINT, consts::SIGTERM, consts::SIGHUP];
#[cfg(not(unix))]
const ENDING: &[c_int] = &[consts::SIGINT, consts::SIGTERM];

/// The signal that has come, or 0.
#[derive(Clone, Default)]
pub(crate) struct Signals(Arc<AtomicUsize>);

impl Signals {
    /// Notes signals from now on. A second Ctrl-C ends the process at once.
    pub(crate) fn catch(&self) -> std::io::Result<()> {
        for &signal in ENDING.iter().filter(|signal| !is_ignored(**signal)) {
            if signal == consts::SIGINT {
                let is_second = Arc::new(AtomicBool::new(false));
                flag::register_conditional_default(signal, Arc::clone(&is_second))?;
                flag::register(signal, is_second)?;
            }
            flag::register_usize(signal, Arc::clone(&self.0), signal.unsigned_abs() as usize)?;
        }
        Ok(())
    }

    pub(crate) fn have_come(&self) -> bool {
        self.0.load(Ordering::Relaxed) != 0
    }

    /// Ends the process as the signal would have, if one has come, so that a script stops too.
    pub(crate) fn obey(&self) {
        if let Ok(signal @ 1..) = c_int::try_from(self.0.load(Ordering::Relaxed)) {
            // It fails only for a signal that it does not know.
            let _ = low_level::emulate_default_handler(signal);
        }
    }
}

/// Whether whoever started the process, such as `nohup`, wants it deaf to `signal`.
#[cfg(unix)]
#[expect(unsafe_code, reason = "only a system call tells how a signal is handled")]
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}

#[cfg(not(unix))]
fn is_ignored(_: c_int) -> bool {
    false
}
