//! Hot reload in one process. An engine and its game share a [`table!`] of functions. The game is a [`Game`] in a
//! `cdylib`, exported by [`module!`], and the engine runs it with a [`Reloader`]. `docs/one-process.md` is the guide.

#[doc(hidden)]
pub mod abi;
mod host;
#[doc(hidden)]
pub mod module;
mod state;

pub use host::{Event, EventKind, Options, Reloader};
pub use module::Game;

/// The functions that an engine gives its game. [`table!`] implements it.
///
/// # Safety
///
/// The type is `#[repr(C)]`, and `LAYOUT` changes with its layout.
pub unsafe trait Table: Sync + 'static {
    /// It ends with a zero byte.
    const ID: &'static str;
    /// A game that was built against another is refused before it runs.
    const LAYOUT: u32;
}

/// Declares a [`Table`]: a struct with an `extern "C" fn` field and a method for each function.
#[macro_export]
macro_rules! table {
    ($(#[$about:meta])* $visible:vis struct $name:ident {
        $($(#[$purpose:meta])* fn $function:ident($($argument:ident: $kind:ty),*) $(-> $result:ty)?;)+
    }) => {
        $(#[$about])*
        #[repr(C)]
        $visible struct $name {
            $(pub $function: extern "C" fn($($argument: $kind),*) $(-> $result)?,)+
        }

        impl $name {
            $($(#[$purpose])* pub fn $function(&self, $($argument: $kind),*) $(-> $result)? {
                (self.$function)($($argument),*)
            })+
        }

        unsafe impl $crate::Table for $name {
            const ID: &'static str = concat!(stringify!($name), "\0");
            const LAYOUT: u32 = $crate::abi::layout_of(
                stringify!($($function($($kind),*) $($result)?;)+),
                0 $($(+ ::core::mem::size_of::<$kind>())* $(+ ::core::mem::size_of::<$result>())?)+,
            );
        }
    };
}

/// Once in a `cdylib`: exports a [`Game`].
#[macro_export]
macro_rules! module {
    ($game:ty) => {
        #[used]
        #[link_section = ".note.swapgate"]
        static SWG_IDENTITY: $crate::abi::IdentityNote = $crate::abi::IdentityNote::new(
            <<$game as $crate::Game>::Engine as $crate::Table>::ID,
            <<$game as $crate::Game>::Engine as $crate::Table>::LAYOUT,
        );

        #[no_mangle]
        unsafe extern "C" fn swg_module_entry(
            table: *mut $crate::abi::Module,
            _: *mut $crate::abi::Reason,
        ) -> $crate::abi::Status {
            $crate::module::enter::<$game>(table)
        }
    };
}
