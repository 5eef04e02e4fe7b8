use std::path::Path;
use std::sync::Arc;

use harness_workspace::{Masker, Secrets, is_secret, masks_in};

use crate::project::Project;

fn masker_for(files: &[(&str, &str)]) -> Masker {
    let project = Project::new(files);
    let secrets = Arc::new(Secrets::new(std::slice::from_ref(&project.root), project.root.join("../salt")));
    secrets.refresh([]);
    secrets.start_walk();
    secrets.wait_for_walk();
    secrets.refresh([]);
    let masker = secrets.masker();
    // The salt is made while its folder is still there.
    masker.mask("https://a:b1c2d3@c");
    masker
}

/// The text with `#` for each mask.
fn shown(masker: &Masker, text: &str) -> String {
    let masked = masker.mask(text);
    assert_eq!(masker.mask(&masked), masked);
    masks_in(&masked).fold(masked.to_string(), |text, mask| text.replace(mask, "#"))
}

#[test]
fn copies_and_variants_of_secret_files_are_secret() {
    let secret = ".env~|#.env#|.#.env|.env-prod|.env_backup|.ENV.BAK|.env.swp|.env copy|Copy of .env|.envrc.local|\
        prod.env.old|terraform.tfstate.backup|terraform.tfstate.1700000000.backup|secrets.yaml.bak|secrets.prod.yaml|\
        .secrets.yaml.swp|server.key.old|server.key.2024-01-02|server.pem.~1~|credentials (1).json|credentials_old|\
        .npmrc.orig|.netrc.work|.kube/config.bak2|id_rsa.bak|.env.example.local|2024.key|a.b.p12|a_1.pem";
    secret.split('|').for_each(|name| assert!(is_secret(Path::new(name)), "{name}"));
    let ordinary = ".env.example|.env.sample|.env.local.template|.env.example.bak|example.env|secrets.yaml.example|\
        secrets.py|credentials.rs|credentials_test.go|credentials.html|.environment|env.bak|process.env.d.ts|\
        api.key.ts|id_rsa.pub.bak|notes.bak|key.old|config.bak|~|#";
    ordinary.split('|').for_each(|name| assert!(!is_secret(Path::new(name)), "{name}"));
}

#[test]
fn values_are_found_as_people_save_them() {
    let files = [
        (
            ".env",
            "\u{feff}export A_TOKEN=\"first value\" # why\r\nDB_PASSWORD='swordfish'\r\n# OLD_SECRET=retired99\r\n",
        ),
        ("a/b/.env.local", "OPAQUE=9f8e7d6c5b4a3f2e\nDATABASE_URL=postgres://app:p%40ss-w0rd@db:5432/app\n"),
        (
            "cs.env",
            "CONNECTION=Server=db;Password=in-the-middle;Pooling=true\nHOOK=https://h.test/s/a1B2c3D4e5F6g7H8i9J0k1",
        ),
        (
            "secrets.yaml",
            "db:\n  password: yaml-value # note\n  api_key: |\n    block-value\ntokens:\n  - listed-value\n",
        ),
        ("credentials.json", r#"{"user":"me","clientSecret":"json\"value","n":{"password":"nested-value"}}"#),
        ("x.tfstate", "{\n\"db_password\": {\n\"value\": \"state-value\",\n\"type\": \"string\"\n}}"),
        (".aws/credentials", "[default]\naws_secret_access_key = wJalr/K7MDENG+bPxRfiCY\n"),
        (".npmrc", "//registry.test/:_authToken=npm-value\n"),
        (".netrc", "machine h.test login me password netrc-value\n"),
        (".pgpass", "db:5432:app:me:pgpass-value\n"),
        (".vault-token", "lone-value-1\n"),
        (
            "k.pem",
            "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7\n-----END PRIVATE KEY-----",
        ),
        (".git/config", "[remote \"origin\"]\n\turl = https://me:remote-value@h.test/r.git\n"),
    ];
    let masker = masker_for(&files);
    let values = "first value|swordfish|retired99|9f8e7d6c5b4a3f2e|p%40ss-w0rd|p@ss-w0rd|in-the-middle|yaml-value|\
        a1B2c3D4e5F6g7H8i9J0k1|block-value|listed-value|json\"value|json\\\"value|nested-value|state-value|npm-value|\
        wJalr/K7MDENG+bPxRfiCY|netrc-value|pgpass-value|lone-value-1|remote-value|\
        MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7";
    values.split('|').for_each(|value| assert_eq!(shown(&masker, &format!("is {value}.")), "is #.", "{value}"));
}

#[test]
fn ordinary_values_stay() {
    let env = "MODE=dev\nNODE_ENV=production\nPORT=5432\nHOST=db1.eu-west-1.example.com\nDEBUG=true\nTOKEN_TTL=3600000\n\
        MODEL=claude-3-5-sonnet-20241022\nAPI_URL=https://api.example.com/v1\nKEY_PATH=./keys/a1.pem\nSORT_KEY=created_at\n\
        DB_USER=shopapp\nDB_PASSWORD=shopapp\nPG_PASSWORD=postgres\nAPI_KEY=your-api-key\nSECRET=${OTHER}\n\
        AUTH_PROVIDER=google\nQUEUE=orders-eu-west-1\nTITLE=My Shop 2024\nMAX_TOKENS=100000\nTZ=America/New_York\n";
    let masker =
        masker_for(&[(".env", env), ("node_modules/a/.env", "TOKEN=fixture"), (".env.example", "TOKEN=shown1")]);
    let text = format!("{env} fixture shown1");
    assert_eq!(shown(&masker, &text), text);
}

#[test]
fn a_secret_file_is_found_anywhere_in_a_large_tree() {
    let names: Vec<_> = (0..60).map(|number| format!("p{number}/src/.env")).collect();
    let texts: Vec<_> = (0..60).map(|number| format!("TOKEN=value-{number}-end")).collect();
    let files: Vec<_> = names.iter().zip(&texts).map(|(name, text)| (name.as_str(), text.as_str())).collect();
    assert_eq!(shown(&masker_for(&files), &texts.concat()), "TOKEN=#".repeat(60));
}

#[test]
fn shapes_need_no_file() {
    let (masker, body) = (Masker::default(), "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8");
    let key =
        format!("\"-----BEGIN RSA PRIVATE KEY-----\\n{body}{body}\\nAb12Cd34==\\n-----END RSA PRIVATE KEY-----\"");
    for (text, expected) in [
        ("https://me:s3cr@t@h.test/r.git (fetch)".to_owned(), "https://me:#@h.test/r.git (fetch)"),
        ("redis://:hunter2@cache:6379".to_owned(), "redis://:#@cache:6379"),
        (
            format!("https://{body}@h.test https://{body}:x-oauth-basic@h.test"),
            "https://#@h.test https://#:x-oauth-basic@h.test",
        ),
        (format!("https://h.test/a?b=1&access_token={body}&c"), "https://h.test/a?b=1&access_token=#&c"),
        (format!("é ghp_{body}, \"sk-ant-api03-{body}\"\\nxoxb-{body} AKIA{}", "Q7".repeat(8)), "é #, \"#\"\\n# #"),
        (format!("Bearer eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{body}."), "Bearer #."),
        (key, "\"-----BEGIN RSA PRIVATE KEY-----\\n#\\n#\\n-----END RSA PRIVATE KEY-----\""),
    ] {
        assert_eq!(shown(&masker, &text), expected);
    }
    let ordinary = "https://user:password@host https://u:${TOKEN}@h f'https://{user}:{pw}@h' https://%s:%s@h \
        ssh://git@h.test:22/r http://localhost:3000/@scope/a http://h:80?to=a@b.test https://u:<token>@h https://u:$PW@h \
        postgres://app:app@db https://u:***@h sk-learn-compatible-estimator-wrapper task-a1B2c3D4e5F6g7H8i9J0k1 \
        npm_config_registry_with_a_very_long_name_indeed ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx AKIAIOSFODNN7EXAMPLE \
        starts_with(\"-----BEGIN PRIVATE KEY-----\") { return parse(text) }";
    assert_eq!(shown(&masker, ordinary), ordinary);
}

#[test]
fn no_part_of_a_text_shows_a_piece_of_a_secret() {
    let masker = masker_for(&[(".env", "TOKEN=ZZZZ-1-ZZZZ")]);
    let pieces = ["ZZZZ-1-ZZZZ", " ", "é", "\n", "://", "@", ":", "\\", "sk-", "-BEGIN PRIVATE KEY", " a://b:ZZ9@c "];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let text: String = (0..12).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let mut ends = [(); 2].map(|()| text.floor_char_boundary(random.usize(..=text.len())));
        ends.sort_unstable();
        assert!(!masker.mask_part(&text, ends[0]..ends[1]).contains('Z'), "{text:?} {ends:?}");
    }
}
