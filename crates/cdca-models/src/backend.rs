use std::fmt;
use std::sync::Arc;

use burn::tensor::Device;
use serde::{Deserialize, Serialize};

use crate::ModelError;

/// Where the tensors live.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Backend {
    /// burn-flex.
    #[default]
    Cpu,
    /// burn-ndarray, behind the Cargo feature `ndarray`.
    Ndarray,
    /// A GPU through WGPU, behind the Cargo feature `wgpu`.
    Wgpu,
}

/// An opened backend.
#[derive(Clone)]
pub struct Opened {
    /// The device to create tensors on.
    pub device: Device,
    /// Which adapter WGPU chose. Without a GPU it silently takes a software one.
    pub adapter: Option<String>,
    /// The size of the largest tensor that the device can work on, in bytes.
    pub buffer_limit: u64,
    /// Whether its tensors take the machine's main memory, as they do on all but a separate graphics card.
    pub shares_host_memory: bool,
    /// How many of the wanted bytes a GPU has free.
    pub(crate) room: Option<Arc<dyn Fn(u64) -> u64 + Send + Sync>>,
}

impl Backend {
    /// Every backend, compiled in or not.
    pub const ALL: [Self; 3] = [Self::Cpu, Self::Ndarray, Self::Wgpu];

    /// Whether this build has the backend.
    pub fn is_compiled(self) -> bool {
        [true, cfg!(feature = "ndarray"), cfg!(feature = "wgpu")][self as usize]
    }

    /// Opens the backend, or says what to do to get it.
    pub fn open(self) -> Result<Opened, ModelError> {
        let host =
            |device| Ok(Opened { device, adapter: None, buffer_limit: u64::MAX, shares_host_memory: true, room: None });
        match self {
            Self::Cpu => host(Device::flex()),
            #[cfg(feature = "ndarray")]
            #[allow(deprecated)]
            Self::Ndarray => host(Device::ndarray()),
            #[cfg(feature = "wgpu")]
            Self::Wgpu => {
                static GPU: std::sync::OnceLock<Result<Opened, ModelError>> = std::sync::OnceLock::new();
                GPU.get_or_init(crate::kernels::gpu::adapter::open).clone()
            }
            #[allow(unreachable_patterns)]
            missing => Err(ModelError::NotCompiled(missing)),
        }
    }
}

impl Opened {
    /// How many bytes the device has free, if that is fewer than `wanted`. Only a GPU tells.
    pub fn lacks_room_for(&self, wanted: u64) -> Option<u64> {
        self.room.as_ref().map(|room| room(wanted)).filter(|&free| free < wanted)
    }
}

impl fmt::Debug for Opened {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Opened");
        fields.field("device", &self.device).field("adapter", &self.adapter).finish_non_exhaustive()
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(["cpu", "ndarray", "wgpu"][*self as usize])
    }
}
