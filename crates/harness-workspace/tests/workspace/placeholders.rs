use harness_workspace::text::placeholder_for_dropped_text;

fn long_file() -> String {
    (0..30).map(|number| format!("line {number}\n")).collect()
}

#[test]
fn a_comment_in_place_of_most_of_a_file_is_found_in_any_language() {
    for comment in [
        "# ... rest of the file unchanged ...",
        "// ... existing code ...",
        "// rest unchanged",
        "/* Rest of the code remains the same */",
        "<!-- The rest of the page is unchanged -->",
        "{/* ...other components... */}",
        "-- remaining queries omitted for brevity",
        "; everything else stays as is",
        "% (previous sections unchanged)",
        "(* other functions as before *)",
        "' Existing code goes here",
        "REM rest of script",
        "# … f2 to f299 …  unchanged",
        "// ...",
        "// (unchanged)",
        "# keep the existing methods",
        "# All other functions remain unchanged.",
        "// Rest of the implementation...",
        "// No changes below",
        "[... rest of document ...]",
        "... (rest of file unchanged)",
        "Rest of the file unchanged.",
        "*(remaining content unchanged)*",
        "\"\"\"rest of module unchanged\"\"\"",
        "pass  # rest of the class is the same as before",
        "# functions f1 through f299 are unchanged",
        "# TODO: rest of the file unchanged",
        "// The rest of the file is unchanged from the original",
        "# (rest of the 300 functions remain exactly as they were)",
    ] {
        let new = format!("line 0\n    {comment}\n");
        assert_eq!(placeholder_for_dropped_text(&long_file(), &new), Some(comment));
    }
}

#[test]
fn an_honest_rewrite_is_no_placeholder() {
    for line in [
        "# Returns the rest of the list unchanged.",
        "// Other values are passed through unchanged",
        "# Keep the order of the keys",
        "// The remaining bytes are padding",
        "# Existing users are skipped",
        "# Loading...",
        "# use a text writer as is",
        "# Other helper functions",
        "# ...and old-style classes",
        "/// ...",
        "... }",
        "self // unchanged",
        "// Same as `len`, but in characters",
        "...",
        "...rest,",
        "...rest",
        "(...rest) => {",
        "[first, ...rest] = all",
        "[...existing, added]",
        "print(\"rest unchanged\")",
        "\"unchanged\",",
        "Unchanged,",
        "<p>No changes</p>",
    ] {
        assert_eq!(placeholder_for_dropped_text(&long_file(), &format!("new\n{line}\n")), None, "{line}");
    }
    let comment = "# rest unchanged\n";
    assert_eq!(placeholder_for_dropped_text(&(long_file() + comment), &format!("new\n{comment}")), None);
    assert_eq!(placeholder_for_dropped_text(&long_file(), &(long_file() + comment)), None);
}
