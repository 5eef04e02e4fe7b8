//! Which files hold secrets, judged by name alone so that they need not be opened.

use std::path::Path;

const NAMES: &[&str] = &[
    ".env",
    ".envrc",
    ".netrc",
    "_netrc",
    ".npmrc",
    ".pypirc",
    ".pgpass",
    ".my.cnf",
    ".htpasswd",
    ".git-credentials",
    ".vault-token",
    ".s3cfg",
    ".boto",
    ".dockercfg",
    "credentials",
    ".credentials",
    "credentials.json",
    ".credentials.json",
    "credentials.toml",
    "credentials.tfrc.json",
    "application_default_credentials.json",
    "secrets.json",
    "secrets.yaml",
    "secrets.yml",
    "secrets.toml",
    "kubeconfig",
];
const EXTENSIONS: &[&str] = &["env", "pem", "key", "p8", "p12", "pfx", "ppk", "jks", "keystore", "kdbx", "tfstate"];
const SSH_KEYS: &[&str] = &["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"];
const FOLDERS: &[&str] = &[".ssh", ".gnupg"];
const IN_FOLDER: &[(&str, &str)] = &[(".docker", "config.json"), (".kube", "config"), ("gh", "hosts.yml")];

/// What people and programs add to the name of a copy. So are numbers, such as dates.
const COPIES: &[&str] =
    &["bak", "bk", "bkp", "backup", "old", "orig", "original", "save", "saved", "copy", "prev", "new", "tmp", "temp"];
const VARIANTS: &[&str] = &["local", "dev", "development", "stage", "staging", "prod", "production", "live"];
const TEMPLATES: &[&str] = &["example", "sample", "template", "tmpl", "tpl", "dist"];
const SOURCE: &[&str] =
    &["md", "js", "ts", "py", "rb", "rs", "go", "sh", "j2", "erb", "c", "h", "cpp", "cs", "java", "jsx", "tsx", "php"];
const SEPARATORS: [char; 8] = ['.', '-', '_', ' ', '~', '(', ')', '#'];

/// Whether `path` names an environment file, a private key or a credential file, or a backup or variant of one, in
/// any letter case.
pub fn is_secret(path: &Path) -> bool {
    let Some(name) = path.file_name() else { return false };
    let is_in_key_folder = || path.iter().any(|part| FOLDERS.iter().any(|folder| part.eq_ignore_ascii_case(folder)));
    let name = name.to_string_lossy().to_ascii_lowercase();
    // Most files are source, and every walk asks about each.
    if name.rsplit_once('.').is_some_and(|(stem, extension)| SOURCE.contains(&extension) && !stem.contains(".env")) {
        return is_in_key_folder();
    }
    let name = without(without_editor_marks(&name), COPIES);
    let ending = name.rsplit(SEPARATORS).next().unwrap_or_default();
    let is_variant_of =
        |known: &str| name.strip_prefix(known).is_some_and(|rest| rest.is_empty() || rest.starts_with(SEPARATORS));
    if is_variant_of(".env") {
        return !TEMPLATES.contains(&ending);
    }
    if name.ends_with(".pub") || name.strip_suffix(".env").is_some_and(|stem| TEMPLATES.contains(&stem)) {
        return false;
    }
    let plain = without(&name, VARIANTS);
    let is_in =
        |folder: &str| path.parent().and_then(Path::file_name).is_some_and(|it| it.eq_ignore_ascii_case(folder));
    NAMES.contains(&plain.as_str())
        // A plain word such as `credentials` also begins the names of ordinary files.
        || (NAMES.iter().any(|known| is_variant_of(known) && known.contains('.'))
            && !TEMPLATES.contains(&ending))
        || plain.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.contains(&extension))
        || SSH_KEYS.iter().any(|key| name.starts_with(key))
        || IN_FOLDER.iter().any(|(folder, file)| plain == *file && is_in(folder))
        || is_in_key_folder()
}

/// Emacs saves `#name#`, Vim `.name.swp`, and file managers `Copy of name`.
fn without_editor_marks(name: &str) -> &str {
    let swapped = [".swp", ".swo", ".un~"].iter().find_map(|ending| name.strip_suffix(ending));
    // Vim adds no second dot to a name that has one.
    let swapped = swapped.map(|name| name.strip_prefix('.').filter(|it| is_secret(Path::new(it))).unwrap_or(name));
    swapped.unwrap_or(name).trim_start_matches(".#").trim_start_matches('#').trim_start_matches("copy of ")
}

/// The name without these words and without numbers, wherever they follow its first word.
fn without(name: &str, words: &[&str]) -> String {
    let (mut kept, mut rest) = (String::with_capacity(name.len()), name);
    while let Some(start) = rest.find(|c| !SEPARATORS.contains(&c)) {
        let end = rest[start..].find(SEPARATORS).map_or(rest.len(), |length| start + length);
        let word = rest[start..end].trim_end_matches(|c: char| c.is_ascii_digit());
        if kept.is_empty() {
            kept += &rest[..end];
        } else if !word.is_empty() && !words.contains(&word) {
            kept += &rest[rest[..start].rfind('.').unwrap_or(0)..end];
        }
        rest = &rest[end..];
    }
    kept
}
