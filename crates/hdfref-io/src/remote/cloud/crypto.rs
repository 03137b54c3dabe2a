//! The hashes and the RSA that object_store signs with, from crates that hold no C.

use graviola::signing::rsa::SigningKey;
use hmac::{Hmac, KeyInit, Mac};
use object_store::Result;
use object_store::client::{
    CryptoProvider, DigestAlgorithm, DigestContext, HmacContext, Signer, SigningAlgorithm,
};
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;
use sha2::{Digest, Sha256};

use crate::remote::connections::check_processor;

#[derive(Debug)]
pub(super) struct Crypto;

impl CryptoProvider for Crypto {
    fn digest(&self, algorithm: DigestAlgorithm) -> Result<Box<dyn DigestContext>> {
        check(algorithm == DigestAlgorithm::Sha256)?;
        Ok(Box::new(Hashing(Sha256::new(), [0; 32])))
    }

    fn hmac(&self, algorithm: DigestAlgorithm, secret: &[u8]) -> Result<Box<dyn HmacContext>> {
        check(algorithm == DigestAlgorithm::Sha256)?;
        Ok(Box::new(Hashing(Hmac::<Sha256>::new_from_slice(secret).map_err(failed)?, [0; 32])))
    }

    fn sign(&self, algorithm: SigningAlgorithm, pem: &[u8]) -> Result<Box<dyn Signer>> {
        check(algorithm == SigningAlgorithm::RS256)?;
        check_processor().map_err(failed)?;
        let key = match PrivateKeyDer::from_pem_slice(pem) {
            Ok(PrivateKeyDer::Pkcs1(der)) => {
                SigningKey::from_pkcs1_der(der.secret_pkcs1_der()).ok()
            }
            Ok(PrivateKeyDer::Pkcs8(der)) => {
                SigningKey::from_pkcs8_der(der.secret_pkcs8_der()).ok()
            }
            _ => None,
        };
        Ok(Box::new(Rsa(key.ok_or_else(|| failed("the private key is not an RSA key in PEM"))?)))
    }
}

/// A hash under way, and room for its result.
struct Hashing<H>(H, [u8; 32]);

impl DigestContext for Hashing<Sha256> {
    fn update(&mut self, data: &[u8]) {
        self.0.update(data);
    }

    fn finish(&mut self) -> Result<&[u8]> {
        self.1 = self.0.clone().finalize().into();
        Ok(&self.1)
    }
}

impl HmacContext for Hashing<Hmac<Sha256>> {
    fn update(&mut self, data: &[u8]) {
        self.0.update(data);
    }

    fn finish(&mut self) -> Result<&[u8]> {
        self.1 = self.0.clone().finalize().into_bytes().into();
        Ok(&self.1)
    }
}

struct Rsa(SigningKey);

impl Signer for Rsa {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>> {
        let mut room = vec![0; self.0.modulus_len_bytes()];
        self.0.sign_pkcs1_sha256(&mut room, message).map(<[u8]>::to_vec).map_err(failed)
    }
}

fn check(is_known: bool) -> Result<()> {
    if is_known { Ok(()) } else { Err(failed("the algorithm is not built in")) }
}

fn failed(cause: impl ToString) -> object_store::Error {
    object_store::Error::Generic { store: "signing", source: cause.to_string().into() }
}
