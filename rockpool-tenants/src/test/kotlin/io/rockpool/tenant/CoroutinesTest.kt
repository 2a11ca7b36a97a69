package io.rockpool.tenant

import io.rockpool.PoolRegistry
import io.rockpool.testkit.PostgresServer
import java.sql.SQLException
import java.util.concurrent.Executors
import kotlinx.coroutines.*
import kotlinx.coroutines.sync.Mutex
import kotlinx.coroutines.sync.withLock
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.AfterEach
import org.junit.jupiter.api.Test

class CoroutinesTest {
  private companion object {
    const val NO_TENANT = "22004"
    val logins = List(2) { PostgresServer.shared().newTenant() }.associateBy { it.user() }
    val ids = logins.keys.toList()
  }

  private val pools = PoolRegistry.builder().build()
  private val tenants = Tenants(pools) { logins[it]?.url() }
  private val threads = Executors.newFixedThreadPool(2)
  private val wrapped = tenants.wrap(threads).asCoroutineDispatcher()

  @AfterEach
  fun close() {
    threads.shutdown()
    pools.close()
  }

  @Test
  fun coroutineOnAWrappedExecutorNeverGetsTheTenantThatResumedIt() = runBlocking<Unit> {
    val mutex = Mutex(locked = true)
    val results = List(200) { i ->
      tenants.call<_, Exception>(ids[i % 2]) {
        async(wrapped, CoroutineStart.UNDISPATCHED) { mutex.withLock { user() } }
      }
    }
    tenants.run<Exception>(ids[0]) { mutex.unlock() }
    val wrong = results.awaitAll().filterIndexed { i, user -> user == ids[1 - i % 2] }
    assertThat(wrong.size).isZero()
  }

  @Test
  fun coroutineResumedInsideAWrappedTaskHasNoTenant() = runBlocking<Unit> {
    val mutex = Mutex(locked = true)
    val result = CompletableDeferred<Unit>()
    val waiting = listOf(
      async(Dispatchers.Unconfined) { mutex.withLock { user() } },
      async(Dispatchers.Unconfined) { result.await(); user() },
    )
    tenants.run<Exception>(ids[0]) {
      tenants.wrap(threads).execute { mutex.unlock(); result.complete(Unit) }
    }
    assertThat(waiting.awaitAll()).containsOnly(NO_TENANT)
  }

  @Test
  fun elementKeepsEachCoroutineOnItsTenantOnEveryDispatcher() = runBlocking<Unit> {
    for (dispatcher in listOf(wrapped, Dispatchers.IO, Dispatchers.Unconfined)) {
      val mutex = Mutex()
      val results = List(200) { i ->
        async(dispatcher + TenantElement(tenants, ids[i % 2])) {
          mutex.withLock {
            yield()
            listOf(user(), async(Dispatchers.Default) { user() }.await(), user()).distinct()
          }
        }
      }
      assertThat(results.awaitAll()).isEqualTo(List(200) { listOf(ids[it % 2]) })
    }
    assertThat(tenants.current()).isEmpty()
    assertThat(withContext(Dispatchers.IO) { user() }).isEqualTo(NO_TENANT)
  }

  @Test
  fun elementsNestAndSurviveCancellation() = runBlocking<Unit> {
    withContext(tenants.call<_, Exception>(ids[0]) { TenantElement(tenants) }) {
      withTimeoutOrNull(1) { withContext(TenantElement(tenants, ids[1])) { awaitCancellation() } }
      assertThat(user()).isEqualTo(ids[0])
      assertThat(withContext(TenantElement(tenants, ids[1])) { delay(1); user() }).isEqualTo(ids[1])
      assertThat(withContext(TenantElement(tenants, "nobody")) { user() }).isEqualTo(NO_TENANT)
      assertThat(tenants.wrap(threads).submit<String> { user() }.get()).isEqualTo(ids[0])
    }
    assertThat(tenants.current()).isEmpty()
  }

  @Test
  fun runBlockingInAWrappedTaskKeepsThatTasksTenant() {
    val task = tenants.call<_, Exception>(ids[0]) {
      tenants.wrap(threads).submit<String> { runBlocking { delay(1); user() } }
    }
    assertThat(task.get()).isEqualTo(ids[0])
  }

  /** The role that the server sees, or the SQLSTATE of the failure. */
  private fun user(): String =
    try {
      tenants.dataSource().connection.use { connection ->
        val row = connection.createStatement().executeQuery("select current_user")
        row.next()
        row.getString(1)
      }
    } catch (e: SQLException) {
      e.sqlState
    }
}
