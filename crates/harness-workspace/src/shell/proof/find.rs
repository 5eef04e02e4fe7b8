//! `find`, whose arguments are an expression.

use super::{Proof, require};
use crate::shell::{expand::Word, lex::Value, options::listed};

const ALONE: &str = "( ) ! -not -a -and -o -or -print -print0 -ls -prune -quit -empty -true -false -depth -xdev -mount \
    -readable -writable -executable";
const WITH_VALUE: &str = "-name -iname -path -ipath -wholename -regex -iregex -regextype -type -maxdepth -mindepth -size \
    -mtime -mmin -ctime -cmin -atime -amin -newermt -perm -user -group -links -lname -printf";

impl Proof<'_> {
    pub(super) fn find(&mut self, words: &[Word]) -> Option<()> {
        require(words.iter().all(|word| word.value == Value::Known))?;
        let (starts, expression) =
            words.split_at(words.iter().take_while(|it| !it.text.starts_with(['-', '(', '!'])).count());
        starts.iter().for_each(|start| self.name(start));
        let mut expression = expression.iter();
        while let Some(word) = expression.next() {
            if word.text == "-newer" {
                self.name(expression.next().filter(|it| it.is_literal())?);
            } else if listed(WITH_VALUE, &word.text) {
                expression.next().filter(|it| it.is_literal())?;
            } else {
                require(listed(ALONE, &word.text))?;
            }
        }
        Some(())
    }
}
