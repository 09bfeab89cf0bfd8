//! What the picker and the reader share: the screen, the keys that move and type, and the parts
//! that both draw.

mod input;
mod screen;
mod signals;
mod widgets;

pub use input::{Edit, Movement, control_letter};
pub use screen::{Colours, Screen};
#[cfg(not(unix))]
pub use signals::ignore_interrupts;
pub use widgets::{draw_input, legend};
