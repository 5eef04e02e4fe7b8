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

/// Whether `path` names an environment file, a private key or a credential file, in any letter case.
pub fn is_secret(path: &Path) -> bool {
    let Some(name) = path.file_name() else { return false };
    let name = name.to_string_lossy().to_ascii_lowercase();
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    if let Some(variant) = name.strip_prefix(".env.") {
        return variant != "example";
    }
    if extension == "pub" {
        return false;
    }
    let is_in =
        |folder: &str| path.parent().and_then(Path::file_name).is_some_and(|it| it.eq_ignore_ascii_case(folder));
    NAMES.contains(&name.as_str())
        || EXTENSIONS.contains(&extension)
        || SSH_KEYS.iter().any(|key| name.starts_with(key))
        || IN_FOLDER.iter().any(|(folder, file)| name == *file && is_in(folder))
        || path.iter().any(|part| FOLDERS.iter().any(|folder| part.eq_ignore_ascii_case(folder)))
}
