use std::fmt;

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
#[derive(Debug, Clone)]
pub struct Opened {
    /// The device to create tensors on.
    pub device: Device,
    /// Which adapter WGPU chose. Without a GPU it silently takes a software one.
    pub adapter: Option<String>,
    /// The size of the largest tensor that the device can work on, in bytes.
    pub buffer_limit: u64,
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
        let host = |device| Ok(Opened { device, adapter: None, buffer_limit: u64::MAX });
        match self {
            Self::Cpu => host(Device::flex()),
            #[cfg(feature = "ndarray")]
            #[allow(deprecated)]
            Self::Ndarray => host(Device::ndarray()),
            #[cfg(feature = "wgpu")]
            Self::Wgpu => {
                // An adapter can be opened only once per process.
                static GPU: std::sync::OnceLock<Result<Opened, ModelError>> = std::sync::OnceLock::new();
                GPU.get_or_init(open_gpu).clone()
            }
            #[allow(unreachable_patterns)]
            missing => Err(ModelError::NotCompiled(missing)),
        }
    }
}

#[cfg(feature = "wgpu")]
fn open_gpu() -> Result<Opened, ModelError> {
    let (device, setup) =
        Device::wgpu_options().init_with_setup().map_err(|error| ModelError::NoAdapter(error.to_string()))?;
    let (info, limits) = (setup.adapter.get_info(), setup.device.limits());
    let adapter = Some(format!("{} ({:?}, {:?})", info.name, info.device_type, info.backend));
    Ok(Opened { device, adapter, buffer_limit: limits.max_storage_buffer_binding_size.min(limits.max_buffer_size) })
}

impl fmt::Display for Backend {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(["cpu", "ndarray", "wgpu"][*self as usize])
    }
}
