//! Other people's programs in Python, Node and Go, installed in `target/tmp/programs` unless they are there.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::measure::found_by;

const INSTALL: &str = r#"
python3 -m venv venv
venv/bin/pip install --quiet django fastapi uvicorn parquet-tools requests
venv/bin/django-admin startproject shop .
echo '{}' > package.json
npm install --silent --no-audit --no-fund express-generator express cookie-parser morgan debug remark-cli ajv fastify \
  @nestjs/core@11 @nestjs/common@11 @nestjs/platform-express@11 @nestjs/swagger@11 reflect-metadata rxjs typeorm@0.3 \
  @aws-sdk/client-s3 eslint@9 typescript@5 lodash-es date-fns ramda d3
node_modules/.bin/express --no-view --force site > /dev/null
sed -i 's/server.listen(port)/server.listen(0, "127.0.0.1")/' site/bin/www
touch installed
"#;

const NEST: &str = r#"
const { Module } = require("@nestjs/common");
const { NestFactory } = require("@nestjs/core");
class App {}
Module({})(App);
NestFactory.create(App).then((app) => app.listen(0, "127.0.0.1"));
"#;

/// It compiles a schema for each route in callbacks, after its modules have loaded.
const FASTIFY: &str = r#"
const app = require("fastify")();
for (let route = 0; route < 300; route++) {
  const fields = Array.from({ length: 12 }, (_, at) => [`f${route}x${at}`, { type: "string", maxLength: 9 }]);
  const body = { type: "object", properties: Object.fromEntries(fields) };
  app.post(`/r${route}`, { schema: { body, response: { 200: body } } }, async () => ({}));
}
app.listen({ port: 0, host: "127.0.0.1" });
"#;

const FILES: [(&str, &str); 8] = [
    (
        "large.py",
        "import boto3, django.contrib.admin, fastapi, pandas, pyarrow.parquet, requests, uvicorn\n",
    ),
    ("api.py", "from fastapi import FastAPI\n\napp = FastAPI()\n"),
    ("nest.js", NEST),
    ("routes.js", FASTIFY),
    (
        "large.js",
        "require('@nestjs/swagger');\nrequire('typeorm');\nrequire('@aws-sdk/client-s3');\nrequire('eslint');\nrequire('typescript');\nrequire('./nest');\n",
    ),
    (
        "large.mjs",
        "import 'lodash-es';\nimport 'date-fns';\nimport 'date-fns/locale';\nimport 'ramda';\nimport 'd3';\nimport 'remark';\nimport 'typescript';\n",
    ),
    ("small.mjs", "import 'remark';\nimport 'ramda';\n"),
    // Node writes the file of `--cpu-prof` only at an orderly exit.
    ("exits.cjs", "process.on('SIGTERM', () => process.exit());\n"),
];

pub struct Program {
    pub name: &'static str,
    pub runtime: &'static str,
    pub is_server: bool,
    pub command: Vec<String>,
}

impl Program {
    pub fn flags(&self) -> Vec<String> {
        let readiness = if self.is_server { "--ready-listen" } else { "--ready-exit" };
        vec![readiness.to_owned(), format!("--cwd={}", folder().display())]
    }
}

pub fn shell(script: &str) {
    let output = Command::new("sh").args(["-ec", script]).current_dir(folder()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

pub fn folder() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("programs")
}

pub fn all() -> Vec<Program> {
    FILES.iter().for_each(|(name, text)| fs::write(folder().join(name), text).unwrap());
    if !folder().join("installed").exists() {
        shell(INSTALL);
    }
    let [old, new] = ["20", "24"].map(|version| found_by("scripts/runtime", &["node", version]));
    let rclone = found_by("scripts/tool", &["rclone", "1"]);
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let all = [
        (
            "Django, runserver",
            "python",
            true,
            format!("venv/bin/python manage.py runserver 127.0.0.1:{port}"),
        ),
        ("FastAPI, uvicorn", "python", true, "venv/bin/uvicorn api:app --port 0".to_owned()),
        ("parquet-tools, with pandas", "python", false, "venv/bin/parquet-tools --help".to_owned()),
        ("seven large distributions", "python", false, "venv/bin/python large.py".to_owned()),
        ("Express", "node", true, format!("{old} site/bin/www")),
        ("Fastify with a large API", "node", true, format!("{old} routes.js")),
        ("NestJS", "node", true, format!("{old} nest.js")),
        ("NestJS and five large packages", "node", true, format!("{new} large.js")),
        (
            "remark-cli, ES",
            "node",
            false,
            format!("{old} node_modules/remark-cli/cli.js --version"),
        ),
        ("remark and ramda, ES", "node", false, format!("{old} small.mjs")),
        ("seven large packages, ES, Node 20", "node", false, format!("{old} large.mjs")),
        ("the same, Node 24", "node", false, format!("{new} large.mjs")),
        ("rclone", "go", false, format!("{rclone} version")),
    ];
    let words = |line: String| line.split(' ').map(str::to_owned).collect();
    all.map(|(name, runtime, is_server, line)| Program {
        name,
        runtime,
        is_server,
        command: words(line),
    })
    .into()
}
