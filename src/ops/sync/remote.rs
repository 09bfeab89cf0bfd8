//! A folder, or S3-compatible storage.

use std::fmt;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use futures_util::TryStreamExt;
use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::{ObjectStore, ObjectStoreExt, RetryConfig, WriteMultipart};

use crate::agents::Walk;
use crate::error::{At, Error, Result};
use crate::files;
use crate::home::Environment;

/// Objects lie below this. A format that older releases could not read would get a folder of its own.
const LAYOUT: &str = "sessions-v1";
const PART: u64 = 16 << 20;

pub enum Remote {
    Folder(PathBuf),
    Bucket {
        store: AmazonS3,
        url: String,
        prefix: String,
        runtime: tokio::runtime::Runtime,
    },
}

impl fmt::Display for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder(folder) => folder.display().fmt(f),
            Self::Bucket { url, .. } => url.fmt(f),
        }
    }
}

impl Remote {
    pub fn open(address: &str, environment: &Environment) -> Result<Self> {
        match address.split_once("://") {
            Some((scheme, place)) if scheme.eq_ignore_ascii_case("s3") => {
                Self::bucket(place.trim_end_matches('/'), environment)
            }
            Some(_) => Err(Error::refused(
                format!("{address} is no remote that we know"),
                "give a folder, or s3://bucket/prefix",
            )),
            None => {
                let folder = environment.resolve(Path::new(address));
                // A disk that is not mounted must not turn into a folder on this one.
                let parent = files::folder_of(&folder);
                if parent.is_dir() {
                    Ok(Self::Folder(folder))
                } else {
                    Err(Error::refused(
                        format!("{} does not exist", parent.display()),
                        "mount or create it",
                    ))
                }
            }
        }
    }

    fn bucket(place: &str, environment: &Environment) -> Result<Self> {
        let ((bucket, prefix), url) = (
            place.split_once('/').unwrap_or((place, "")),
            format!("s3://{place}"),
        );
        // Without these the client would ask the cloud's metadata service, which nobody configured.
        let Some((id, secret)) = environment
            .text("AWS_ACCESS_KEY_ID")
            .zip(environment.text("AWS_SECRET_ACCESS_KEY"))
        else {
            return Err(Error::refused(
                format!("there are no credentials for {url}"),
                "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
            ));
        };
        let first = |names: &[&str]| names.iter().find_map(|name| environment.text(name));
        let retry = RetryConfig {
            max_retries: 4,
            retry_timeout: Duration::from_secs(30),
            ..RetryConfig::default()
        };
        let client = object_store::ClientOptions::new()
            .with_timeout(Duration::from_secs(600))
            .with_allow_http(true);
        let mut builder = AmazonS3Builder::new()
            .with_bucket_name(bucket)
            .with_access_key_id(id)
            .with_secret_access_key(secret);
        builder = builder.with_retry(retry).with_client_options(client);
        builder = builder.with_region(
            first(&["AWS_REGION", "AWS_DEFAULT_REGION"]).unwrap_or("us-east-1".into()),
        );
        builder = first(&["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"])
            .into_iter()
            .fold(builder, AmazonS3Builder::with_endpoint);
        builder = first(&["AWS_SESSION_TOKEN"])
            .into_iter()
            .fold(builder, AmazonS3Builder::with_token);
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .at(&url)?;
        let prefix = format!("{prefix}/{LAYOUT}").trim_start_matches('/').into();
        Ok(Self::Bucket {
            store: builder.build().map_err(|cause| failure(&url, cause))?,
            url,
            prefix,
            runtime,
        })
    }

    /// Names and sizes.
    pub fn list(&self) -> Result<Vec<(String, u64)>> {
        match self {
            Self::Folder(folder) => {
                let mut walk = Walk::new(&folder.join(LAYOUT));
                let found = walk
                    .below("", false, 2)
                    .into_iter()
                    .map(|file| (file.name, file.size))
                    .collect();
                walk.failures.pop().map_or(Ok(found), Err)
            }
            Self::Bucket {
                store,
                url,
                prefix,
                runtime,
            } => {
                let prefix = object_store::path::Path::from(prefix.as_str());
                let objects: Vec<_> = runtime
                    .block_on(store.list(Some(&prefix)).try_collect())
                    .map_err(|cause| failure(url, cause))?;
                let below = |object: &object_store::ObjectMeta| {
                    Some((
                        object
                            .location
                            .as_ref()
                            .strip_prefix(&format!("{prefix}/"))?
                            .into(),
                        object.size,
                    ))
                };
                Ok(objects.iter().filter_map(below).collect())
            }
        }
    }

    pub fn get(&self, name: &str, out: &mut File) -> Result<()> {
        match self {
            Self::Folder(folder) => {
                let path = folder.join(LAYOUT).join(name);
                File::open(&path)
                    .and_then(|mut file| io::copy(&mut file, out))
                    .map(drop)
                    .at(&path)
            }
            Self::Bucket {
                store,
                url,
                prefix,
                runtime,
            } => runtime.block_on(async {
                let object = store.get(&format!("{prefix}/{name}").into()).await;
                let mut stream = object.map_err(|cause| failure(url, cause))?.into_stream();
                while let Some(bytes) = stream
                    .try_next()
                    .await
                    .map_err(|cause| failure(url, cause))?
                {
                    out.write_all(&bytes).at(name)?;
                }
                Ok(())
            }),
        }
    }

    /// An object appears under its name only when it is whole.
    pub fn put(&self, name: &str, mut content: File, size: u64) -> Result<()> {
        match self {
            Self::Folder(folder) => {
                let path = folder.join(LAYOUT).join(name);
                files::write_with(&path, |out| io::copy(&mut content, out).map(drop).at(&path))
            }
            Self::Bucket {
                store,
                url,
                prefix,
                runtime,
            } => runtime.block_on(async {
                let (location, failed) = (format!("{prefix}/{name}").into(), |cause| {
                    failure(url, cause)
                });
                let next_part = || {
                    let mut part = Vec::new();
                    (&content)
                        .take(PART)
                        .read_to_end(&mut part)
                        .map(|_| part)
                        .at(name)
                };
                if size <= PART {
                    return store
                        .put(&location, next_part()?.into())
                        .await
                        .map(drop)
                        .map_err(failed);
                }
                let mut upload = WriteMultipart::new_with_chunk_size(
                    store.put_multipart(&location).await.map_err(failed)?,
                    PART as usize,
                );
                for _ in 0..size.div_ceil(PART) {
                    upload.wait_for_capacity(2).await.map_err(failed)?;
                    upload.write(&next_part()?);
                }
                upload.finish().await.map(drop).map_err(failed)
            }),
        }
    }
}

fn failure(url: &str, cause: object_store::Error) -> Error {
    let problem = format!(
        "{url}: {}",
        crate::text::shorten(&crate::text::one_line(&cause.to_string()), 400)
    );
    Error::refused(
        problem,
        "check the bucket, AWS_ENDPOINT_URL, AWS_REGION and the credentials",
    )
}
