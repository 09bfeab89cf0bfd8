//! How a remote is named: the last one, and AWS's variables and profiles.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};

use crate::support::*;

/// Starts a server that refuses everything. Returns its URL, and the first line of each request.
fn refusing_server() -> (String, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let (sender, requests) = channel();
    std::thread::spawn(move || {
        for stream in listener.incoming() {
            let mut stream = stream.unwrap();
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            sender.send(head[0].clone()).unwrap();
            let answer = "HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n";
            stream.write_all(answer.as_bytes()).unwrap();
        }
    });
    (url, requests)
}

#[test]
fn without_a_remote_the_last_one_is_used() {
    let machine = Sandbox::new();
    machine.run(&["sync"]).fails("has not been synced");
    machine.ok(&["sync", &machine.path("first")]);
    machine.ok(&["sync", "../second"]);
    machine
        .run(&["sync", "/no/such/folder"])
        .fails("does not exist");
    machine.record("chat", &["hello"]);
    Ran::of(machine.command(&["sync"]).current_dir("/"), b"").ok();
    assert_eq!(files_under(&machine.project.join("../second")).len(), 1);
}

#[test]
fn a_profile_gives_what_the_variables_do_not() {
    let (url, requests) = refusing_server();
    let mut machine = Sandbox::new();
    let config = format!(
        "[default]\nregion = north-1\nendpoint_url = {url}\n\
         # A comment\n[profile Work]\nregion = south-2\nendpoint_url = {url}/below\n"
    );
    let key = |id| format!("aws_access_key_id = {id}\r\naws_secret_access_key = dummy\r\n");
    let credentials = format!("[default]\r\n{}[Work]\r\n{}", key("home"), key("work"));
    write(&machine.home.join(".aws/config"), &config);
    write(&machine.home.join(".aws/credentials"), credentials);
    let request = |machine: &Sandbox| {
        let ran = machine.run(&["sync", "s3://shop/p", "--plaintext"]);
        has(&ran.fails("403").err, "plain HTTP");
        requests.try_recv().unwrap()
    };
    has_all(&request(&machine), &["GET /shop/", "=home%2F", "north-1"]);

    machine.set("AWS_PROFILE", "Work");
    has_all(
        &request(&machine),
        &["GET /below/shop/", "=work%2F", "south-2"],
    );

    write(
        &machine.home.join("config"),
        config.replace("south", "west"),
    );
    write(
        &machine.home.join("keys"),
        format!("[Work]\n{}", key("moved")),
    );
    machine.set("AWS_CONFIG_FILE", machine.path("config"));
    machine.set("AWS_SHARED_CREDENTIALS_FILE", "~/keys");
    has_all(&request(&machine), &["=moved%2F", "west-2"]);

    machine.set("AWS_REGION", "east-3");
    machine.set("AWS_ACCESS_KEY_ID", "variable\r");
    machine.set("AWS_SECRET_ACCESS_KEY", "dummy\r");
    has_all(&request(&machine), &["=variable%2F", "east-3"]);
}

#[test]
fn an_odd_endpoint_key_or_address_is_refused_in_words() {
    let (url, _requests) = refusing_server();
    let host = url.trim_start_matches("http://");
    for (name, value, address, message) in [
        ("AWS_ENDPOINT_URL", host, "s3://shop", "endpoint is no URL"),
        (
            "AWS_ENDPOINT_URL",
            "http://",
            "s3://shop",
            "endpoint is no URL",
        ),
        (
            "AWS_ENDPOINT_URL",
            "data:x",
            "s3://shop",
            "endpoint is no URL",
        ),
        ("AWS_REGION", "a/b", "s3://shop", "is no region"),
        ("AWS_ACCESS_KEY_ID", "a\nb é", "s3://shop", "403"),
        ("AWS_SESSION_TOKEN", "a\rb", "s3://shop", "403"),
        ("AWS_REGION", "north-1", "s3://", "names no place"),
        ("AWS_REGION", "north-1", "s3://a:b/c", "names no place"),
        (
            "AWS_REGION",
            "north-1",
            "s3://shop/../other",
            "names no place",
        ),
    ] {
        let mut machine = Sandbox::new();
        machine.set("AWS_ENDPOINT_URL", &url);
        machine.set("AWS_ACCESS_KEY_ID", "dummy");
        machine.set("AWS_SECRET_ACCESS_KEY", "dummy");
        machine.set(name, value);
        machine
            .run(&["sync", address, "--plaintext"])
            .fails(message);
    }
}
