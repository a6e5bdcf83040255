//! Downloads through a proxy and over TLS, from servers on loopback that these tests start.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::process::{Command, Stdio};
use std::sync::mpsc::{Receiver, channel};

use crate::sandbox::{Sandbox, assert_fails, stdout};

/// `cdca fetch cora` from `mirror`, with no proxy or certificates but those that a test sets.
fn fetch(sandbox: &Sandbox, mirror: &str) -> Command {
    let mut command = sandbox.cdca("fetch cora");
    for name in ["http_proxy", "https_proxy", "all_proxy", "no_proxy", "ssl_cert_file", "ssl_cert_dir"] {
        command.env_remove(name).env_remove(name.to_uppercase());
    }
    command.env("CDCA_BASE_URL", mirror);
    command
}

/// The address of a server that answers 404, and the first bytes of each request that it gets.
fn listener() -> (String, Receiver<Vec<u8>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let (sender, requests) = channel();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let mut request = [0; 4096];
            let length = stream.read(&mut request).unwrap_or(0);
            let _ = sender.send(request[..length].to_vec());
            let _ = stream.write_all(b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n");
        }
    });
    (address, requests)
}

#[test]
fn a_download_never_goes_around_its_proxy() {
    let sandbox = Sandbox::new();
    let (mirror, direct) = listener();
    let (http_proxy, through_http) = listener();
    let (socks_proxy, through_socks) = listener();
    let mut command = fetch(&sandbox, &format!("http://{mirror}"));

    command.env("all_proxy", format!("socks5://{socks_proxy}"));
    assert_fails(&command.output().unwrap(), 1, &["cannot download"]);
    assert_eq!(through_socks.try_iter().last().unwrap()[0], 5, "the version of SOCKS");

    command.env("http_proxy", format!("http://{http_proxy}"));
    assert_fails(&command.output().unwrap(), 1, &["404"]);
    assert!(String::from_utf8(through_http.try_recv().unwrap()).unwrap().contains(&mirror));
    assert_eq!(direct.try_iter().chain(through_socks.try_iter()).count(), 0);

    command.env("no_proxy", "127.0.0.1");
    assert_fails(&command.output().unwrap(), 1, &["404"]);
    assert_eq!(direct.try_iter().count(), 1);
}

#[test]
#[ignore = "needs the program openssl"]
fn a_private_authority_is_trusted_once_it_is_named() {
    let sandbox = Sandbox::new();
    let openssl = |arguments: &str| {
        let mut command = sandbox.program("openssl");
        command.args(arguments.split_whitespace());
        command
    };
    let new = "req -x509 -newkey rsa:2048 -nodes -days 1";
    stdout(&mut openssl(&format!("{new} -subj /CN=authority -keyout ca.key -out ca.pem")));
    let leaf = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE -CA ca.pem -CAkey ca.key";
    stdout(&mut openssl(&format!("{new} -subj /CN=mirror -keyout mirror.key -out mirror.pem {leaf}")));
    sandbox.write("ind.cora.allx", "not the official file");

    let mut server = openssl("s_server -WWW -accept 127.0.0.1:0 -cert mirror.pem -key mirror.key");
    let mut server = server.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines().map_while(Result::ok);
    let address = lines.find_map(|line| Some(line.strip_prefix("ACCEPT ")?.to_owned()));
    let mut command = fetch(&sandbox, &format!("https://{}", address.unwrap_or_default()));
    let untrusted = command.output();
    let trusted = command.env("SSL_CERT_FILE", sandbox.path("ca.pem")).output();
    server.kill().unwrap();
    server.wait().unwrap();

    assert_fails(&untrusted.unwrap(), 1, &["certificate"]);
    // Only a file that has arrived can have the wrong checksum.
    assert_fails(&trusted.unwrap(), 1, &["checksum"]);
}
