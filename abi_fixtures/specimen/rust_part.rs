//! A generation's rule in Rust. It uses the heap and formatting, so that Rust's runtime is linked in.

#[no_mangle]
pub extern "C" fn specimen_rust_growth(field: i32, behaviour: i32) -> i32 {
    let terms: Vec<String> = (0..behaviour).map(|_| field.to_string()).collect();
    terms.iter().filter_map(|term| term.parse::<i32>().ok()).sum()
}
