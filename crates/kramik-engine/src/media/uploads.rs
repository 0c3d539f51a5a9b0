//! Uploads fitted content, and caches the id that Meta gives it for each account.

use std::sync::Arc;

use kramik_core::Timestamp;
use kramik_core::account::CallClass;
use kramik_core::message::MediaHandle;
use kramik_core::reply::MediaKind;
use kramik_core::send::{Failure, SendError};
use kramik_meta::Upload;
use kramik_store::Uploaded;

use super::MediaLibrary;
use super::unavailable;
use crate::registry::{LiveAccount, MetaAccess};

impl MediaLibrary {
    pub(super) fn usable_upload(
        &self,
        account: &LiveAccount,
        hash: &str,
        refused: &[MediaHandle],
    ) -> Option<Uploaded> {
        let known = self.uploads.lock().get(&(account.id.clone(), hash.to_owned())).cloned();
        known.filter(|upload| self.is_usable(account, upload, refused))
    }

    fn is_usable(&self, account: &LiveAccount, upload: &Uploaded, refused: &[MediaHandle]) -> bool {
        self.runtime.now().since(upload.at) < account.channel.spec().media.renew_ids_after
            && !refused
                .iter()
                .any(|handle| matches!(handle, MediaHandle::Id(id) if *id == upload.id))
    }

    /// Makes the next send upload afresh, whether or not the message that failed is sent again.
    pub(crate) fn forget_uploads(self: &Arc<Self>, account: &LiveAccount, refused: &[MediaHandle]) {
        for ((owner, hash), upload) in self.uploads.lock().iter_mut() {
            if owner == &account.id && refused.contains(&MediaHandle::Id(upload.id.clone())) {
                upload.at = Timestamp::default();
                let (library, owner, hash, aged) =
                    (self.clone(), owner.clone(), hash.clone(), upload.clone());
                self.runtime.in_background(async move {
                    // At worst this undoes a renewal that got in first, which costs one upload.
                    if let Err(error) = library.runtime.store.put_upload(&owner, &hash, aged).await
                    {
                        crate::runtime::log_store_failure(
                            "a refused media id is still stored",
                            &error,
                        );
                    }
                });
            }
        }
    }

    /// When Meta refuses one id in many conversations, the first uploads the media again and the
    /// rest use its new id.
    pub(super) async fn upload(
        self: &Arc<Self>,
        account: &Arc<LiveAccount>,
        meta: &Arc<MetaAccess>,
        kind: MediaKind,
        hash: String,
        refused: &[MediaHandle],
    ) -> Result<Uploaded, SendError> {
        if let Some(upload) = self.usable_upload(account, &hash, refused) {
            return Ok(upload);
        }
        let key = (account.id.clone(), hash.clone());
        let (library, account, refused) = (self.clone(), account.clone(), refused.to_vec());
        let meta = meta.clone();
        let job = async move {
            let upload = match library
                .runtime
                .store
                .upload(&account.id, &hash)
                .await
                .map_err(unavailable)?
            {
                Some(stored) if library.is_usable(&account, &stored, &refused) => stored,
                _ => library.upload_now(&account, &meta, kind, &hash).await?,
            };
            library.uploads.lock().put((account.id.clone(), hash), upload.clone());
            Ok(upload)
        };
        self.uploading.run(key, job).await
    }

    async fn upload_now(
        &self,
        account: &LiveAccount,
        meta: &MetaAccess,
        kind: MediaKind,
        hash: &str,
    ) -> Result<Uploaded, SendError> {
        let _slot = self.upload_slots.acquire().await;
        let blob = self.runtime.store.blob(hash).await.map_err(unavailable)?;
        let blob =
            blob.ok_or_else(|| SendError::Refused(Failure::new("the media is no longer stored")))?;
        let turn = account.state.lock().reserve(self.runtime.now(), CallClass::Any);
        self.runtime.clock.sleep_until(turn).await;
        let upload = Upload {
            kind,
            file_name: blob.file_name,
            content_type: blob.content_type,
            bytes: blob.bytes,
        };
        let uploaded = Uploaded {
            id: self.transports.graph.upload(&meta.credentials, upload).await?,
            at: self.runtime.now(),
        };
        self.runtime.metrics.uploads.add(account.channel, kind.name());
        self.runtime
            .store
            .put_upload(&account.id, hash, uploaded.clone())
            .await
            .map_err(unavailable)?;
        Ok(uploaded)
    }
}
