//! Passwords, TLS, versions, and a server that is away.

use std::net::TcpListener;

use super::*;

#[test]
fn without_a_team_each_command_says_how_to_join() {
    let sandbox = Sandbox::new();
    for arguments in [
        &["list", "--team"][..],
        &["team", "push"],
        &["team", "share", "."],
        &["team"],
    ] {
        sandbox.run(arguments).fails("sessions team join URL");
    }
    sandbox
        .run(&["team", "join", "db.example.com"])
        .fails("no PostgreSQL URL");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn tls_is_verified_and_a_password_is_never_stored() {
    let mut team = Team::new();
    let mut ana = team.member("ana");
    team.postgres
        .value("ALTER ROLE ana PASSWORD 'tapir:secret'; ALTER SYSTEM SET ssl = on");
    let data = team.postgres.data_folder().display().to_string();
    let new_key = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
    ana.shell(&format!(
        "set -e; for name in ours other; do {new_key} -subj /CN=$name -keyout $name.key -out $name.crt; done
        {new_key} -subj /CN=db -CA ours.crt -CAkey ours.key -addext basicConstraints=CA:false \
            -addext subjectAltName=DNS:localhost -keyout {data}/server.key -out {data}/server.crt
        printf 'local all all trust\\nhostssl all all 127.0.0.1/32 scram-sha-256\\n' > {data}/pg_hba.conf"
    ))
    .ok();
    team.postgres.stop();
    team.postgres.run();
    let url = |login: &str, host: &str, authority: &str| {
        let (port, folder) = (team.postgres.port, ana.project.display());
        format!(
            "postgresql://{login}@{host}:{port}/team?sslmode=require&sslrootcert={folder}/{authority}.crt"
        )
    };
    let with_password = "ana:tapir%3Asecret";

    for wrong in [
        url(with_password, "localhost", "other"),
        url(with_password, "127.0.0.1", "ours"),
    ] {
        ana.run(&["team", "join", &wrong]).fails("certificate");
    }
    let joined = ana.run(&["team", "join", &url(with_password, "localhost", "ours")]);
    has_all(
        &joined.err,
        &["the password is not stored", "Joined as ana"],
    );
    Chat::saved(&ana, 1, "Hello");
    ana.run(&["team", "push"]).fails("~/.pgpass");
    ana.assert_archive_lacks("tapir");

    write(
        &ana.home.join(".pgpass"),
        "localhost:*:team:ana:tapir\\:secret\r\n",
    );
    ana.shell("chmod 644 ~/.pgpass").ok();
    ana.run(&["team", "push"]).fails("mode 600");
    ana.shell("chmod 600 ~/.pgpass").ok();
    assert_eq!(publish(&ana)["sessions"], 1);
    std::fs::remove_file(ana.home.join(".pgpass")).unwrap();
    ana.set("PGPASSWORD", "tapir:secret");
    assert_eq!(ana.first_json(&["team", "status"])["own_sessions"], 1);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_server_that_is_too_new_away_or_silent_leaves_local_results_and_a_warning() {
    let mut team = Team::new();
    let ana = team.member("ana");
    Chat::saved(&ana, 1, "The local walrus");
    let init = ["team", "init", &team.postgres.url("admin")];
    has(&ana.run(&init).err, "up to date");
    let assert_warned = |cause: &str| {
        for arguments in [&["list", "--team"][..], &["search", "--team", "walrus"]] {
            let ran = ana.run(arguments);
            has_all(&ran.err, &["the team's sessions are left out", cause]);
            has(&ran.ok(), "The local walrus");
        }
    };

    team.postgres
        .value("INSERT INTO sessions.versions VALUES (2)");
    assert_warned("upgrade sessions");
    ana.run(&["team", "push"]).fails("has version 2");
    ana.run(&init).fails("has version 2");
    team.postgres.stop();
    assert_warned("error connecting");
    let _silent = TcpListener::bind(("127.0.0.1", team.postgres.port)).unwrap();
    assert_warned("did not answer in 1.5 s");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_replica_serves_readers() {
    let mut team = Team::new();
    let (ana, bo) = (team.member("ana"), team.member("bo"));
    Chat::saved(&ana, 1, "The walrus");
    publish(&ana);
    team.postgres.stop();
    write(&team.postgres.data_folder().join("standby.signal"), "");
    team.postgres.run();

    assert_eq!(team.postgres.value("SELECT pg_is_in_recovery()"), "t");
    assert_eq!(titles(&bo, &["search", "--team", "walrus"]), ["The walrus"]);
    ana.run(&["team", "push"]).fails("use the primary");
}
