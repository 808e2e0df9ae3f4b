//! Secrets that the service hands out, and passwords that people choose.

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};

use super::{Error, Result, Service};
use crate::files::sha256;

const PASSWORD_LENGTHS: std::ops::RangeInclusive<usize> = 8..=1024;

pub fn random_key() -> Result<[u8; 32]> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(Error::internal)?;
    Ok(bytes)
}

/// 256 random bits, as text.
pub fn generate() -> Result<String> {
    Ok(hex::encode(random_key()?))
}

/// What is stored of a generated secret. It cannot be guessed, so a fast hash is enough.
pub fn hash(secret: &str) -> String {
    sha256(secret)
}

impl Service {
    pub(super) async fn hash_new_password(&self, password: &str) -> Result<String> {
        if !PASSWORD_LENGTHS.contains(&password.chars().count()) {
            let (least, most) = PASSWORD_LENGTHS.into_inner();
            return Err(Error::in_field(
                "password",
                format!("A password needs {least} to {most} characters."),
            ));
        }
        let password = password.to_owned();
        let hashed = self
            .compute(move || Argon2::default().hash_password(password.as_bytes()))
            .await?;
        Ok(hashed.map_err(Error::internal)?.to_string())
    }

    /// Takes as long without a stored hash as with one, so that timing does not tell who exists.
    pub(super) async fn verify_password(
        &self,
        password: &str,
        stored: Option<String>,
    ) -> Result<bool> {
        let password = password.to_owned();
        self.compute(move || match stored.as_deref().map(PasswordHash::new) {
            Some(Ok(stored)) => Argon2::default()
                .verify_password(password.as_bytes(), &stored)
                .is_ok(),
            _ => {
                let _ = std::hint::black_box(Argon2::default().hash_password(password.as_bytes()));
                false
            }
        })
        .await
    }
}
