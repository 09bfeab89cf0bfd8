//! S3-compatible storage, reached through signed URLs.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::time::Duration;

use rusty_s3::actions::{CompleteMultipartUploadResponse, CreateMultipartUpload, ListObjectsV2};
use rusty_s3::{Credentials, S3Action, UrlStyle};
use ureq::http::{Response, StatusCode};

use super::aws::{Settings, is_plain_name};
use crate::error::{At, Error, Result};
use crate::home::Environment;
use crate::text::{one_line, shorten};

/// A larger object is sent in parts of this size.
const PART_BYTES: u64 = 16 << 20;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(600);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const SIGNATURE_LIFETIME: Duration = Duration::from_secs(3600);
const RETRIES: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(100);

pub struct Bucket {
    /// `s3://bucket/prefix`, as it is shown to the user.
    pub address: String,
    /// Starts the key of every object. It is empty or ends with a slash.
    prefix: String,
    bucket: rusty_s3::Bucket,
    credentials: Credentials,
    client: ureq::Agent,
}

impl Bucket {
    /// `place` is what follows `s3://`.
    pub fn open(place: &str, environment: &Environment) -> Result<Self> {
        let address = format!("s3://{place}");
        let (name, prefix) = place.split_once('/').unwrap_or((place, ""));
        // In a URL these would lead to another bucket, or another host.
        if !is_plain_name(name) || prefix.split('/').any(|part| part == "." || part == "..") {
            return Err(Error::invalid(
                format!("{address} names no place in a bucket"),
                "give s3://bucket/prefix",
            ));
        }
        let settings = Settings::load(environment)?;
        let credentials = settings.credentials(&address)?;
        let endpoint = settings.endpoint()?.parse().map_err(odd_endpoint)?;
        let region = settings.region()?;
        let bucket = rusty_s3::Bucket::new(endpoint, UrlStyle::Path, name.to_owned(), region)
            .map_err(odd_endpoint)?;
        let client = crate::http::client_settings()
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_global(Some(REQUEST_TIMEOUT))
            .build()
            .new_agent();
        Ok(Self {
            address,
            prefix: prefix
                .split('/')
                .filter(|part| !part.is_empty())
                .map(|part| format!("{part}/"))
                .collect(),
            bucket,
            credentials,
            client,
        })
    }

    /// Whether others on the network can read the requests.
    pub fn is_plain_http(&self) -> bool {
        self.bucket.base_url().scheme() == "http"
    }

    /// The names and sizes of the objects below `folder`, named from there.
    pub fn list(&self, folder: &str) -> Result<Vec<(String, u64)>> {
        let prefix = format!("{}{folder}/", self.prefix);
        let mut action = self.bucket.list_objects_v2(Some(&self.credentials));
        action.with_prefix(prefix.clone());
        let mut objects = Vec::new();
        loop {
            let url = action.sign(SIGNATURE_LIFETIME);
            let answer = self.text_of(self.send(|| self.client.get(url.as_str()).call())?)?;
            let page =
                ListObjectsV2::parse_response(&answer).map_err(|cause| self.failure(cause))?;
            for object in page.contents {
                if let Some(name) = object.key.strip_prefix(&prefix) {
                    objects.push((name.to_owned(), object.size.unwrap_or(0)));
                }
            }
            match page.next_continuation_token {
                Some(token) if !token.is_empty() => action.with_continuation_token(token),
                _ => return Ok(objects),
            }
        }
    }

    pub fn get(&self, name: &str, out: &mut File) -> Result<()> {
        let key = self.key(name);
        let action = self.bucket.get_object(Some(&self.credentials), &key);
        let url = action.sign(SIGNATURE_LIFETIME);
        let response = self.send(|| self.client.get(url.as_str()).call())?;
        io::copy(&mut response.into_body().into_reader(), out).at(&self.address)?;
        Ok(())
    }

    pub fn put(&self, name: &str, content: &File, size: u64) -> Result<()> {
        let key = self.key(name);
        if size > PART_BYTES {
            return self.put_in_parts(&key, content, size);
        }
        let bytes = next_part(content).at(name)?;
        let action = self.bucket.put_object(Some(&self.credentials), &key);
        let url = action.sign(SIGNATURE_LIFETIME);
        self.send(|| self.client.put(url.as_str()).send(&bytes))?;
        Ok(())
    }

    pub fn delete(&self, name: &str) -> Result<()> {
        let key = self.key(name);
        let action = self.bucket.delete_object(Some(&self.credentials), &key);
        let url = action.sign(SIGNATURE_LIFETIME);
        self.send(|| self.client.delete(url.as_str()).call())?;
        Ok(())
    }

    fn put_in_parts(&self, key: &str, content: &File, size: u64) -> Result<()> {
        let credentials = Some(&self.credentials);
        let start = self.bucket.create_multipart_upload(credentials, key);
        let url = start.sign(SIGNATURE_LIFETIME);
        let answer = self.text_of(self.send(|| self.client.post(url.as_str()).send_empty())?)?;
        let upload =
            CreateMultipartUpload::parse_response(&answer).map_err(|cause| self.failure(cause))?;

        let parts =
            u16::try_from(size.div_ceil(PART_BYTES)).map_err(|cause| self.failure(cause))?;
        let mut tags = Vec::new();
        for number in 1..=parts {
            let bytes = next_part(content).at(key)?;
            let part = self
                .bucket
                .upload_part(credentials, key, number, upload.upload_id());
            let url = part.sign(SIGNATURE_LIFETIME);
            let response = self.send(|| self.client.put(url.as_str()).send(&bytes))?;
            let tag = response
                .headers()
                .get("etag")
                .and_then(|tag| tag.to_str().ok());
            tags.push(tag.unwrap_or_default().to_owned());
        }

        let tags = tags.iter().map(String::as_str);
        let finish =
            self.bucket
                .complete_multipart_upload(credentials, key, upload.upload_id(), tags);
        let url = finish.sign(SIGNATURE_LIFETIME);
        let body = finish.body();
        let answer = self.text_of(self.send(|| self.client.post(url.as_str()).send(&body))?)?;
        // This request can fail with the status 200, and says so only in its body.
        CompleteMultipartUploadResponse::parse(&answer).map_err(|_| self.failure(&answer))?;
        Ok(())
    }

    fn key(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }

    /// Makes a request, and makes it again while the failure is of a kind that may pass.
    fn send(
        &self,
        request: impl Fn() -> Result<Response<ureq::Body>, ureq::Error>,
    ) -> Result<Response<ureq::Body>> {
        let mut outcome = request();
        for retry in 0..RETRIES {
            let may_pass = match &outcome {
                Ok(response) => {
                    response.status().is_server_error()
                        || response.status() == StatusCode::TOO_MANY_REQUESTS
                }
                Err(cause) => matches!(cause, ureq::Error::Io(_)),
            };
            if !may_pass {
                break;
            }
            std::thread::sleep(FIRST_PAUSE * 2_u32.pow(retry));
            outcome = request();
        }
        let response = outcome.map_err(|cause| self.failure(cause))?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        // The rest of the body may repeat the request, with its credentials.
        let body = self.text_of(response).unwrap_or_default();
        let code = body
            .split_once("<Code>")
            .and_then(|(_, rest)| rest.split_once("</Code>"));
        let code = code.map_or("", |(code, _)| code);
        Err(self.failure(format!("the server answered {status} {code}")))
    }

    fn text_of(&self, mut response: Response<ureq::Body>) -> Result<String> {
        let text = response.body_mut().read_to_string();
        text.map_err(|cause| self.failure(cause))
    }

    fn failure(&self, cause: impl Display) -> Error {
        failure(&self.address, cause)
    }
}

fn odd_endpoint(cause: impl Display) -> Error {
    Error::invalid(
        format!("the S3 endpoint is no URL that starts with https:// or http:// ({cause})"),
        "check AWS_ENDPOINT_URL, and `endpoint_url` in the AWS profile",
    )
}

fn next_part(content: &File) -> io::Result<Vec<u8>> {
    let mut part = Vec::new();
    content.take(PART_BYTES).read_to_end(&mut part)?;
    Ok(part)
}

fn failure(address: &str, cause: impl Display) -> Error {
    Error::unavailable(
        format!("{address}: {}", shorten(&one_line(&cause.to_string()), 400)),
        "check the bucket, AWS_ENDPOINT_URL, AWS_REGION and the credentials",
    )
}
