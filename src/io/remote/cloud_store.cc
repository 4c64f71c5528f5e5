// Google Cloud Storage and Azure Blob Storage, through Arrow's file systems. Their calls cannot be
// interrupted, so each runs on a thread of its own, which owns all that it touches and is left to
// finish alone if the query stops or the time is up.
#include <future>
#include <mutex>

#include <arrow/buffer.h>
#include <arrow/io/file.h>
#include <arrow/util/key_value_metadata.h>
#include <re2/re2.h>
#include <unistd.h>

#include "common/errno_status.h"
#include "common/identifier.h"
#include "io/background_task.h"
#include "io/paths.h"
#include "io/read_errors.h"
#include "io/remote/cloud_options.h"
#include "io/remote/object_store.h"
#include "io/remote/url.h"
#include "io/spool.h"
#include "io/staging.h"
#include "runtime/thread.h"

namespace bowstring {
namespace {

using FileSystemPtr = std::shared_ptr<arrow::fs::FileSystem>;

// The SDKs' messages may hold the URL that was asked for, which Error masks.
Status CloudFailure(const Status& cause, std::string_view verb, const std::string& url) {
  if (ErrnoFromStatus(cause) == ENOENT && verb == "read")
    return Error(ErrorCode::kFileNotFound, "there is no file ", QuoteString(url)).ToStatus();
  static const RE2 denied(R"(\b(40[13]|PERMISSION_DENIED|UNAUTHENTICATED)\b|Authoriz|Authentic)");
  return Error(RE2::PartialMatch(cause.message(), denied) ? ErrorCode::kAccessDenied
                                                          : ErrorCode::kIoError,
               "cannot ", verb, ' ', QuoteString(url))
      .Detail(Trim(cause.message()))
      .ToStatus();
}

class CloudCaller {
 public:
  CloudCaller(const SessionOptions& options, std::string_view verb, std::string url)
      : patience_(options.http_timeout * (options.http_retries + 1)),
        verb_(verb),
        url_(std::move(url)) {}

  // `call` gives a Status or a Result, and must hold no reference.
  template <typename Call>
  auto operator()(Call call) const -> decltype(call()) {
    constexpr std::chrono::milliseconds kLookEvery{20};
    const auto task = std::make_shared<std::packaged_task<decltype(call())()>>(
        [call = std::move(call)] { return Guarded(call); });
    auto outcome = task->get_future();
    const Thread detached([task] { (*task)(); });
    for (auto waited = kLookEvery; outcome.wait_for(kLookEvery) != std::future_status::ready;
         waited += kLookEvery) {
      RETURN_IF_ERROR(CheckStillWanted());
      if (patience_.count() > 0 && waited > patience_)
        return CloudFailure(Status::IOError("the server has not answered in time"), verb_, url_);
    }
    auto result = outcome.get();
    if (result.ok()) return result;
    return CloudFailure(arrow::ToStatus(result), verb_, url_);
  }

 private:
  std::chrono::milliseconds patience_;
  std::string_view verb_;
  std::string url_;
};

// As Arrow names it.
Result<std::string> CloudPath(const std::string& url) {
  ASSIGN_OR_RETURN(const ObjectUrl object, ObjectUrl::Parse(url));
  return Concat(object.bucket, object.key.empty() ? "" : "/", object.key);
}

struct OpenedObject {
  std::shared_ptr<arrow::io::RandomAccessFile> file;
  int64_t size;
  std::string version;
};

Result<OpenedObject> OpenObject(const FileSystemPtr& files, const std::string& path) {
  ASSIGN_OR_RETURN(auto file, files->OpenInputFile(path));
  ASSIGN_OR_RETURN(const int64_t size, file->GetSize());
  ASSIGN_OR_RETURN(const auto metadata, file->ReadMetadata());
  return OpenedObject{std::move(file), size,
                      metadata->Get("generation").ValueOr("") + metadata->Get("ETag").ValueOr("")};
}

class CloudFile : public RangeFile {
 public:
  CloudFile(FileSystemPtr files, std::string path, ObjectInfo known, CloudCaller call)
      : files_(std::move(files)),
        path_(std::move(path)),
        known_(std::move(known)),
        call_(std::move(call)) {}

  std::string version() const override {
    const std::scoped_lock lock(mutex_);
    return known_.version;
  }
  std::optional<FetchPolicy> fetch_policy() const override { return kRemoteFetchPolicy; }

 private:
  Result<int64_t> SizeUpTo(int64_t) override {
    if (known_.file.size() >= 0) return known_.file.size();
    return Opened().Map([](const OpenedObject& opened) { return opened.size; });
  }

  // Arrow reads whichever version a blob has then, so the version is checked after each read.
  Status ReadExactly(int64_t position, int64_t size, uint8_t* out) override {
    if (size == 0) return Status::OK();
    ASSIGN_OR_RETURN(const OpenedObject opened, Opened());
    const auto bytes =
        call_([opened, position, size] { return opened.file->ReadAt(position, size); });
    if (!bytes.ok() && Diagnostic::From(bytes.status()).code != ErrorCode::kFileNotFound)
      return bytes.status();
    ASSIGN_OR_RETURN(const OpenedObject now, OpenAnew());
    if (!bytes.ok() || now.version != opened.version || (*bytes)->size() != size)
      return FileChanged(known_.file.path());
    std::memcpy(out, (*bytes)->data(), size);
    return Status::OK();
  }

  Result<OpenedObject> OpenAnew() const {
    return call_([files = files_, path = path_] { return OpenObject(files, path); });
  }

  Result<OpenedObject> Opened() {
    const std::scoped_lock lock(mutex_);
    if (opened_) return OpenedObject(*opened_);
    ASSIGN_OR_RETURN(OpenedObject opened, OpenAnew());
    if ((known_.file.size() >= 0 && known_.file.size() != opened.size) ||
        (!known_.version.empty() && known_.version != opened.version))
      return FileChanged(known_.file.path());
    known_.version = opened.version;
    opened_ = opened;
    return opened;
  }

  FileSystemPtr files_;
  std::string path_;
  ObjectInfo known_;
  CloudCaller call_;
  mutable std::mutex mutex_;
  std::optional<OpenedObject> opened_;
};

class CloudStore : public ObjectStore {
 public:
  CloudStore(SharedOptions options, FileSystemPtr files)
      : options_(std::move(options)), files_(std::move(files)) {}

  Result<std::optional<ObjectInfo>> Stat(const std::string& url) const override {
    ASSIGN_OR_RETURN(const std::string path, CloudPath(url));
    const CloudCaller call(*options_, "read", url);
    ASSIGN_OR_RETURN(auto info, call([files = files_, path] { return files->GetFileInfo(path); }));
    if (!info.IsFile()) return std::nullopt;
    info.set_path(url);
    return ObjectInfo{std::move(info)};
  }

  // Arrow lists whole folders. In Google's store it finds the folders in one only by their files.
  Result<std::vector<ObjectInfo>> List(const std::string& prefix, ListDepth depth) const override {
    const std::string folder = FolderOfPath(prefix);
    arrow::fs::FileSelector selector;
    ASSIGN_OR_RETURN(selector.base_dir, CloudPath(folder));
    selector.allow_not_found = true;
    selector.recursive = depth == ListDepth::kAll || files_->type_name() == "gcs";
    const CloudCaller call(*options_, "list", prefix);
    ASSIGN_OR_RETURN(auto infos,
                     call([files = files_, selector] { return files->GetFileInfo(selector); }));
    std::vector<ObjectInfo> found;
    for (arrow::fs::FileInfo& info : infos) {
      std::string url = folder.substr(0, folder.find("://") + 3) + info.path();
      if (!url.starts_with(prefix)) continue;
      const size_t slash = url.find('/', folder.size() + 1);
      if (depth != ListDepth::kAll && slash != std::string::npos) {
        url.resize(slash);
        info.set_type(arrow::fs::FileType::Directory);
      }
      if (url.ends_with('/')) url.pop_back();
      info.set_path(std::move(url));
      if (found.empty() || found.back().file.path() != info.path())
        found.push_back({std::move(info)});
    }
    return found;
  }

  Result<RangeFilePtr> Open(const ObjectInfo& known) const override {
    ASSIGN_OR_RETURN(std::string path, CloudPath(known.file.path()));
    return std::make_shared<CloudFile>(files_, std::move(path), known,
                                       CloudCaller(*options_, "read", known.file.path()));
  }

  // Arrow's streams publish whatever they have been given, even when they are dropped. So the bytes
  // go to an object with a hidden name, which the server then copies to the target.
  Result<bool> Write(const std::string& url, IfTaken if_taken, const Fill& fill) const override {
    if (if_taken == IfTaken::kKeep) return NoExclusiveCreation(url);
    ASSIGN_OR_RETURN(const std::string path, CloudPath(url));
    ASSIGN_OR_RETURN(const FileDescriptor local, MakeTemporaryFile());
    ASSIGN_OR_RETURN(const auto filled, arrow::io::FileOutputStream::Open(dup(local.fd())));
    RETURN_IF_ERROR(fill(filled.get()));
    const std::string stage = JoinPath(FolderOfPath(path), NewStagingName());
    const CloudCaller call(*options_, "write", url);
    Status status = Upload(local, stage, call);
    if (status.ok())
      status = call([files = files_, stage, path] { return files->CopyFile(stage, path); });
    std::ignore = call([files = files_, stage] { return files->DeleteFile(stage); });
    RETURN_IF_ERROR(status);
    return true;
  }

  Status Remove(const std::string& url) const override {
    ASSIGN_OR_RETURN(const std::string path, CloudPath(url));
    return CloudCaller(*options_, "remove", url)([files = files_, path] {
      const Status status = files->DeleteFile(path);
      return ErrnoFromStatus(status) == ENOENT ? Status::OK() : status;
    });
  }

 private:
  Status Upload(const FileDescriptor& local, const std::string& path,
                const CloudCaller& call) const {
    constexpr int64_t kPartSize = 4 << 20;
    ASSIGN_OR_RETURN(const auto source, arrow::io::ReadableFile::Open(dup(local.fd())));
    ASSIGN_OR_RETURN(const auto out,
                     call([files = files_, path] { return files->OpenOutputStream(path); }));
    for (int64_t offset = 0;; offset += kPartSize) {
      ASSIGN_OR_RETURN(const auto part, source->ReadAt(offset, kPartSize));
      if (part->size() == 0) return call([out] { return out->Close(); });
      RETURN_IF_ERROR(call([out, part] { return out->Write(part); }));
    }
  }

  SharedOptions options_;
  FileSystemPtr files_;
};

}  // namespace

Result<ObjectStorePtr> MakeGcsStore(SharedOptions options) {
  ASSIGN_OR_RETURN(FileSystemPtr files, GcsFileSystemFor(*options));
  return std::make_shared<CloudStore>(std::move(options), std::move(files));
}

Result<ObjectStorePtr> MakeAzureStore(SharedOptions options) {
  ASSIGN_OR_RETURN(FileSystemPtr files, AzureFileSystemFor(*options));
  return std::make_shared<CloudStore>(std::move(options), std::move(files));
}

}  // namespace bowstring
